import datetime
import json

import polars as pl
import pytest

from finflag.documents.corpus import Call, load_corpus
from finflag.errors import InputError
from finflag.market.labels import LabelRule, label_calls
from finflag.market.prices import PriceOptions, load_prices


@pytest.mark.parametrize("horizon", ["daily", "weekly"])
def test_every_real_call_has_the_reference_return(shared, horizon):
    calls = load_corpus(shared / "data/calls", need_text=False).calls
    labels = label_calls(calls, load_prices(shared / "data/prices.parquet"), LabelRule(horizon=horizon))
    both = labels.join(pl.read_csv(shared / "cases/returns.csv"), on="id")
    expected = both[f"{horizon}_return"]
    assert both.height == 11_299
    assert both["reason"].drop_nulls().to_list() == []
    assert (both["return"] - expected).abs().max() < 1e-6
    assert both["label"].to_list() == (expected > 0).cast(int).to_list()


def test_real_price_files_give_their_labels_or_their_refusal(shared):
    checked = 0
    for case in json.loads((shared / "cases/prices.json").read_text()):
        path, options = shared / "cases/prices" / case["file"], None
        if "refuse" in case:
            with pytest.raises(InputError, match=case["refuse"]):
                load_prices(path)
            if not (case := case.get("if_user_names_column")):
                continue
            options = PriceOptions(price_column=case["price_column"])
        prices = load_prices(path, options)
        assert repr(case["price_column"]) in prices.notes[0]
        assert case.get("ticker") in (None, *prices.closes["ticker"].unique())
        for expected in case["calls"]:
            call = Call("call", expected["ticker"], datetime.date.fromisoformat(expected["date"]))
            for horizon in ("weekly", "daily"):
                row = label_calls([call], prices, LabelRule(horizon=horizon)).row(0, named=True)
                assert row["label"] == expected[f"{horizon}_label"]
                assert row["return"] == pytest.approx(expected[f"{horizon}_return"], abs=1e-6)
            assert str(row["window_start"]) == expected["previous_day"]
            assert str(row["window_end"]) == expected["next_day"]
            if expected["previous_close"]:
                assert row["price_before"] == pytest.approx(expected["previous_close"])
                assert row["price_after"] == pytest.approx(expected["next_close"])
            checked += 1
    assert checked == 24


def test_a_real_unadjusted_split_gives_no_label(shared):
    prices = load_prices(shared / "cases/prices/alphavantage_ATVI.csv", PriceOptions(price_column="close"))
    days = ["2008-09-05", "2005-10-24", "2005-03-22", "2004-03-15", "2003-06-06", "2001-11-20"]
    calls = [Call(day, "ATVI", datetime.date.fromisoformat(day)) for day in days]
    assert label_calls(calls, prices, LabelRule())["reason"].str.contains("split").to_list() == [True] * 6
