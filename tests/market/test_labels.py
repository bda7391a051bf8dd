import dataclasses
import datetime
import json
import random
from statistics import mean

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finflag.documents.corpus import Call, load_corpus
from finflag.errors import InputError
from finflag.market.labels import LabelRule, label_calls, summarise
from finflag.market.prices import load_prices


def july(day):
    return datetime.date(2019, 7, 1) + datetime.timedelta(days=day - 1)


# Independent of the product's calendar. The exchange was shut on 4 July, and closed at 13:00 on 3 July.
DAYS = [july(day) for day in range(-20, 45) if july(day).weekday() < 5 and day != 4]
RISING = {day: 100.0 + number for number, day in enumerate(DAYS)}


def prices_of(column="adj_close", **tickers):
    rows = [(ticker, *row) for ticker, closes in tickers.items() for row in closes.items()]
    return load_prices(pl.DataFrame(rows, schema=["ticker", "date", column], orient="row"))


def label(closes, day=10, time=None, column="adj_close", **rule):
    call = Call("a", "ZB", july(day), time and datetime.time.fromisoformat(time))
    return label_calls([call], prices_of(column, ZB=closes), LabelRule(**rule)).row(0, named=True)


def window(row):
    return row["window_start"], row["window_end"]


def scaled(factor, since=11):
    return {day: 100 * (factor if day >= july(since) else 1.0) for day in DAYS}


@pytest.mark.parametrize(("day", "start", "end"), [(10, 9, 11), (3, 2, 5), (4, 3, 5), (6, 5, 8), (8, 5, 9)])
def test_the_daily_window_skips_weekends_and_holidays(day, start, end):
    row = label(RISING, day)
    assert window(row) == (july(start), july(end))
    assert (row["price_before"], row["price_after"]) == (RISING[july(start)], RISING[july(end)])


@pytest.mark.parametrize(
    ("day", "time", "start", "end"),
    [
        (10, "08:00", 10, 11),
        (10, "14:29", 10, 11),
        (10, "14:30", 11, 12),
        (10, "23:30", 11, 12),
        (10, None, 11, 12),
        (3, "11:00", 3, 5),
        (3, "12:00", 5, 8),
        (6, "08:00", 8, 9),
    ],
)
def test_a_tradable_label_starts_at_the_first_close_after_the_call(day, time, start, end):
    row = label(RISING, day, time, tradable=True)
    assert window(row) == (july(start), july(end))
    assert row["return"] == pytest.approx(RISING[july(end)] / RISING[july(start)] - 1)


def test_a_weekly_tradable_label_ends_five_days_later():
    assert window(label(RISING, 10, "17:00", tradable=True, horizon="weekly")) == (july(11), july(18))


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32])
def test_a_tie_is_zero_whatever_the_rounding(dtype):
    days = [july(day) for day in (8, 9, 11, 12)]
    frame = pl.DataFrame({"date": days, "ZB": pl.Series([10.1, 10.7, 10.4, 10.4], dtype=dtype)})
    labels = label_calls([Call("a", "ZB", july(10))], load_prices(frame), LabelRule(horizon="2"))
    assert labels.select("label", "return").row(0) == (0, 0.0)


def test_relative_to_an_index():
    prices, calls = prices_of(ZB=scaled(1.02), IDX=scaled(1.05)), [Call("a", "ZB", july(10))]
    row = label_calls(calls, prices, LabelRule(index="^idx")).row(0, named=True)
    assert (row["label"], row["return"], row["index_after"]) == (0, pytest.approx(-0.03), 105)
    with pytest.raises(InputError, match=r"--relative-to.*SPY"):
        label_calls(calls, prices, LabelRule(index="SPY"))
    gap = prices_of(ZB=RISING, IDX=RISING | {july(9): None})
    assert (
        label_calls(calls, gap, LabelRule(index="IDX"))["reason"][0]
        == "index, missing price: IDX on 2019-07-09"
    )


@pytest.mark.parametrize(
    ("closes", "reason"),
    [
        (RISING | {july(11): None}, "missing price: ZB on 2019-07-11"),
        (RISING | {july(9): -3.0}, "price not positive: ZB on 2019-07-09"),
        ({july(9): 1.0, july(10): 1.0}, "prices end too early"),
        ({july(10): 1.0, july(11): 1.0}, "prices start too late"),
        *[
            (scaled(factor), "possible unadjusted split: ZB on 2019-07-11")
            for factor in (0.52, 1 / 7, 0.05, 10)
        ],
    ],
)
def test_bad_prices_give_a_reason_and_no_label(closes, reason):
    row = label(closes)
    assert (row["label"], row["return"]) == (None, None)
    assert row["reason"].startswith(reason)


@pytest.mark.parametrize("factor", [0.4, 0.58, 2 / 3, 1.5])
def test_a_crash_or_a_leap_is_not_a_split(factor):
    assert label(scaled(factor))["return"] == pytest.approx(factor - 1)


def test_three_for_two_is_suspected_only_in_a_plain_close():
    assert "split" in label(scaled(2 / 3), column="close")["reason"]


def test_a_split_counts_only_inside_the_window():
    assert [label(scaled(0.5, since))["label"] for since in (9, 10, 11, 12)] == [0, None, None, 0]


def test_compounded_returns_need_every_day():
    returns = dict.fromkeys(DAYS, 0.01)
    assert label(returns, column="RET")["return"] == pytest.approx(0.0201)
    assert label(returns | {july(9): None}, column="RET")["return"] == pytest.approx(0.0201)
    assert label(returns | {july(10): None}, column="RET")["reason"].startswith("missing return")
    del returns[july(10)]
    assert label(returns, column="RET")["reason"].startswith("missing return")


def test_every_call_has_a_label_or_a_reason_and_the_reasons_are_counted():
    next_month = datetime.date.today() + datetime.timedelta(days=30)
    calls = [
        Call("good", "zb.b", july(10)),
        Call("twice", "ZB/B", july(10)),
        Call("other", "QX", july(10)),
        Call("nameless", None, july(10)),
        Call("undated", "ZB-B"),
        Call("early", "ZB-B", datetime.date(1950, 1, 4)),
        Call("late", "ZB-B", datetime.date(2099, 1, 5)),
        Call("coming", "ZB-B", next_month),
    ]
    assert summarise(label_calls(calls, prices_of(**{"ZB-B": RISING}), LabelRule())) == [
        "1 of 8 calls labelled: 1 up, 0 down or flat",
        "2 without a label: outside the trading calendar (first: early)",
        "1 without a label: duplicate (first: twice)",
        "1 without a label: no prices for the ticker (first: other)",
        "1 without a label: no ticker (first: nameless)",
        "1 without a label: no date (first: undated)",
        "1 without a label: window has not ended (first: coming)",
    ]


def test_prices_with_no_ticker_serve_one_company_only():
    prices = load_prices(pl.DataFrame({"date": DAYS, "close": RISING.values()}))
    calls = [Call("a", "ZB", july(10)), Call("b", "QX", july(10))]
    assert label_calls(calls[:1], prices, LabelRule())["label"][0] == 1
    with pytest.raises(InputError, match="--price-ticker"):
        label_calls(calls, prices, LabelRule())


@pytest.mark.parametrize("tradable", [False, True])
def test_no_calls(tradable):
    assert label_calls([], prices_of(ZB=RISING), LabelRule(tradable=tradable)).height == 0


@pytest.mark.parametrize("horizon", ["monthly", "0", "-1", "1.5", "9999"])
def test_a_bad_horizon(horizon):
    with pytest.raises(InputError, match="--horizon"):
        LabelRule(horizon=horizon)


def test_a_rule_survives_json():
    rule = LabelRule(horizon="10", index="IDX", tradable=True)
    assert LabelRule(**json.loads(json.dumps(dataclasses.asdict(rule)))) == rule


@given(seed=st.integers(0, 10**6), horizon=st.integers(1, 7), gaps=st.sets(st.sampled_from(DAYS), max_size=3))
def test_labels_follow_the_equation_and_never_bridge_a_gap(seed, horizon, gaps):
    rng = random.Random(seed)
    closes = {name: {day: rng.uniform(90, 110) for day in DAYS if day not in gaps} for name in ("QX", "ZB")}
    calls = [Call(f"{name}{day}", name, july(day)) for name in closes for day in range(-5, 30)]
    rng.shuffle(calls)
    labels = label_calls(calls, prices_of(**closes), LabelRule(horizon=str(horizon)))
    for call, row in zip(calls, labels.iter_rows(named=True), strict=True):
        before = [day for day in DAYS if day < call.date][-horizon:]
        after = [day for day in DAYS if day > call.date][:horizon]
        assert (row["id"], *window(row)) == (call.id, before[0], after[-1])
        if gaps.intersection(before + after):
            assert (row["label"], row["reason"].partition(":")[0]) == (None, "missing price")
        else:
            own = closes[call.ticker]
            move = mean(own[day] for day in after) / mean(own[day] for day in before) - 1
            assert (row["label"], row["return"]) == (move > 0, pytest.approx(move))


def test_a_tradable_label_takes_the_time_from_the_header_where_the_table_has_none():
    text = "Zorblat Inc. (ZB) Q2 2019 Earnings Call July 10, 2019 8:30 AM ET\n\nOperator\n\nGood day."
    calls = load_corpus(pl.DataFrame({"ticker": ["ZB"], "date": [july(10)], "text": [text]})).calls
    row = label_calls(calls, prices_of(ZB=RISING), LabelRule(tradable=True)).row(0, named=True)
    assert window(row) == (july(10), july(11))
