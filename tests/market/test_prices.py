import datetime
import tempfile
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finflag.errors import InputError
from finflag.market.file_names import ticker_in_name
from finflag.market.prices import PriceOptions, load_prices

DAYS = [datetime.date(2019, 3, day) for day in (11, 12, 13, 14, 15)]
CLOSES = [1010.5, 1020.25, 990.0, 1000.75, 1001.0]


def table(header, row):
    """A file of the five days, with `{d}` for the date and `{p}` for the close."""
    return "\n".join([header, *(row.format(d=d, p=p) for d, p in zip(DAYS, CLOSES, strict=True))])


def load(tmp_path, text, name="ZB.csv", **options):
    (tmp_path / name).write_text(text)
    return load_prices(tmp_path / name, PriceOptions(**options))


def series(prices, ticker="ZB"):
    return prices.closes.filter(ticker=ticker).select("date", "close").rows()


EXPECTED = list(zip(DAYS, CLOSES, strict=True))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Date,Open,Close,Adj Close", "{d},1,2,{p}"),
        ("DATE,OPEN,HIGH,LOW,CLOSE", "{d},1,2,3,{p}"),
        ("Date,Close/Last,Volume", '{d:%m/%d/%Y},"${p:,}","1,000"'),
        ("Date,Close", "{d} 00:00:00-04:00,{p}"),
        ("Date,Close", "{d}T00:00:00Z,{p}"),
        ("timestamp,close", "{d}T20:00:00Z,{p}"),
        ("date,4. close,5. adjusted close", "{d},2,{p}"),
        ("Date,Name,Close", "{d},Zorblat Inc,{p}"),
        ("Date,Prev Close,Close,Return", "{d},2,{p},0.01"),
    ],
)
def test_one_ticker_a_file(tmp_path, header, row):
    assert series(load(tmp_path, table(header, row))) == EXPECTED


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("symbol,date,close,adjusted", "ZB,{d},2,{p}\nNA,{d},2,3"),
        ("<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>", "ZB.US,D,{d:%Y%m%d},000000,{p}"),
        ('"","ZB.Open","ZB.Close","ZB.Adjusted"', '"{d}",1,2,{p}'),
        ('"Index" "ZB.Close" "ZB.Adjusted"', "{d} 2 {p}"),
        ('"ZB.Close" "ZB.Adjusted"', '"{d}" 2 {p}'),
        ("Date,Adj Close_ZB,Close_ZB,Adj Close_QX", "{d},{p},2,3"),
        ("Price,Close,Close,Open,Open\nTicker,QX,ZB,QX,ZB\nDate,,,,", "{d},1,{p},2,3"),
        ("Ticker,QX,QX,ZB,ZB\nPrice,Open,Close,Open,Close\nDate,,,,", "{d},1,2,3,{p}"),
        (",Adj Close,Adj Close,Close,Close\n,QX,ZB,QX,ZB\nDate,,,,", "{d},1,{p},2,3"),
        (",Date,Close,Close\n,,QX,ZB", "0,{d},1,{p}"),
        ("Price,Close\nTicker,ZB\nDate,", "{d},{p}"),
        ("Date,LOW,SYM,ZB,NA", "{d},1.5,2.5,{p},"),
        (",zb,qx", "{d},{p},NA"),
        ("Date,ZB", "{d},{p}"),
        ("date,close,Name", "{d},{p},ZB"),
        ("PERMNO,date,TICKER,PRC,CFACPR", "1,{d:%Y%m%d},ZB,-{p},1"),
        ("gvkey,datadate,tic,prccd,ajexdi", "1,{d},ZB,{p},1"),
    ],
)
def test_tables_that_name_their_tickers(tmp_path, header, row):
    assert series(load(tmp_path, table(header, row), "prices.csv")) == EXPECTED


def test_data_frames():
    index = pd.DatetimeIndex(DAYS, name="Date")
    columns = pd.MultiIndex.from_product([["Close", "Open"], ["ZB"]])
    frames = [
        pd.DataFrame({"ZB": CLOSES, "QX": 1.0}, index=index.rename(None)),
        pd.DataFrame([[close, 1.0] for close in CLOSES], index=index, columns=columns),
        pd.DataFrame({"ticker": "ZB", "Close": CLOSES}, index=index.tz_localize("America/New_York")),
        pl.DataFrame({"ticker": "ZB", "date": DAYS, "price": CLOSES}).cast({"ticker": pl.Categorical}),
    ]
    assert [series(load_prices(frame)) for frame in frames] == [EXPECTED] * 4


def test_three_decimals_after_a_comma(tmp_path):
    assert series(load(tmp_path, "Date;Close\n2019-03-11;30,334")) == [(DAYS[0], 30.334)]


def test_a_column_of_the_wrong_type():
    with pytest.raises(InputError, match="not a table of prices"):
        load_prices(pl.DataFrame({"date": DAYS[:1], "close": [[1.0]]}))


def test_the_notes_say_which_column_was_used(tmp_path):
    text = table("Date,Close,Adj Close", "{d},2,{p}")
    assert "'Adj Close' (adjusted) for ZB" in load(tmp_path, text).notes[0]
    assert "may be unadjusted" in load(tmp_path, text, price_column="close").notes[0]


def test_crsp_factors_and_returns_allow_for_splits(tmp_path):
    rows = ["2019-03-11,ZB,100,2,C", "2019-03-12,ZB,-51,1,0.02", "2019-03-13,ZB,0,1,-99"]
    text = "\n".join(["date,TICKER,PRC,CFACPR,RET", *rows])
    assert series(load(tmp_path, text))[:2] == [(DAYS[0], 1), (DAYS[1], 1.02)]
    assert series(load(tmp_path, text, price_column="PRC")) == [(DAYS[0], 50), (DAYS[1], 51)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("Date,Settle,Open,High", "{d},{p},1,2"), "no recognisable price column.*--price-column"),
        (table("Open,Close", "{p},{p}"), "no date column"),
        (table("Date,Close", "{d},null"), "holds no numbers"),
        ('Date,Close\n2019-03-11,"1,234"\n2019-03-12,12', "1,234 could mark thousands or decimals"),
        (table("Date,Close,Close", "{d},{p},1"), "several columns"),
        (table("Date,Firm,Close", "{d},A,{p}\n{d},B,1"), "several prices on most days"),
        (table("Date,Return", "{d},1.5"), "divide it by 100"),
        ("Date,Close\n03/04/2019,1\n03/05/2019,1", "--price-date-order"),
        ("Date,Close\n" + "\n".join(f"2019-03-{day:02},1" for day in (1, 8, 15, 22)), "weekly rows"),
        ("Date,Close\n" + "\n".join(f"2019-0{month}-01,1" for month in (2, 3, 4, 5)), "monthly rows"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"ZB.csv: .*{cause}"):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("extra", "note"),
    [
        ("2019-03-12,1021", "conflicting duplicate prices are not used: 1, such as ZB on 2019-03-12"),
        ("2019-03-18,0", "non-positive"),
        ("2019-03-16,1000", "was shut"),
        ("Total,5000", "no readable date"),
        ("2019-03-18,about 5", "'about 5'"),
        ("2019-03-18,1,000", "damaged"),
    ],
)
def test_trouble_is_named(tmp_path, extra, note):
    assert note in load(tmp_path, table("Date,Close", "{d},{p}") + "\n" + extra).notes[1]


def test_a_repeated_row_that_agrees_is_no_trouble(tmp_path):
    prices = load(tmp_path, table("Date,Close", "{d},{p}\n{d},{p}"))
    assert (series(prices), len(prices.notes)) == (EXPECTED, 1)


def test_a_folder_names_the_files_it_skips(tmp_path):
    for name in ("zb.us.txt", "QX.B.csv", "prices.csv", "chart.png"):
        (tmp_path / name).write_text(table("Date,Close", "{d},{p}"))
    prices = load_prices(tmp_path)
    assert series(prices) == series(prices, "QX-B") == EXPECTED
    assert "chart.png" in prices.notes[1]
    assert "prices.csv: it names no ticker" in prices.notes[2]


def test_the_ticker_option_wins_over_the_file_name(tmp_path):
    assert series(load(tmp_path, table("Date,Close", "{d},{p}"), "mine.csv", ticker="zb")) == EXPECTED


@pytest.mark.parametrize(
    ("name", "ticker"),
    [
        *[(name, "ZB") for name in ("zb.csv", "zb_us_d.csv", "yahoo_ZB (1).csv", "ZB_stock_data.csv.gz")],
        *[("ALL.csv", "ALL"), ("all.us.txt", "ALL"), ("daily_ZB-B.csv", "ZB-B"), ("^IDX.csv", "^IDX")],
        *[(name, None) for name in ("prices.csv", "HistoricalData_17.csv", "ZB_QX.csv", "data.csv")],
    ],
)
def test_tickers_in_file_names(name, ticker):
    assert ticker_in_name(Path(name)) == ticker


@given(
    cents=st.lists(st.integers(1, 10**8), min_size=5, max_size=5),
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\xa0", ",")]),
    date_form=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y%m%d"]),
    order=st.permutations(range(5)),
)
def test_any_spelling_and_order_gives_the_same_closes(cents, marks, date_form, order):
    spelling = str.maketrans({",": marks[0], ".": marks[1]})
    rows = [f"{DAYS[n]:{date_form}};" + f"{cents[n] / 100:,.2f}".translate(spelling) for n in order]
    with tempfile.TemporaryDirectory() as folder:
        prices = load(Path(folder), "\n".join(["Date;Close", *rows]))
    assert series(prices) == [(day, cent / 100) for day, cent in zip(DAYS, cents, strict=True)]
