"""Quotes to one close a ticker and trading day, with the places where two closes cannot be compared."""

import math

import polars as pl

from finflag.market.sessions import FIRST_DAY, sessions

_AGREEMENT = 1e-6
_SPLIT_RATIOS = (2, 3, 4, 5, 6, 7, 8)
# A split moves the price by its ratio give or take that day's return, which after a call is large.
_SPLIT_TOLERANCE = math.log(1.1)
# Shares do fall by a third in a day, so three-for-two must match closely.
_THREE_FOR_TWO_TOLERANCE = math.log(1.03)

_CONFLICT = "conflicting prices"
_NOT_POSITIVE = "price not positive"
_SPLIT = "possible unadjusted split"


def build_closes(quotes: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The closes sorted by ticker and date, and notes on any trouble.

    `session` numbers the trading days. `close` is null where `problem` says why. `rupture` says why a close
    cannot be compared with the one before it.
    """
    notes = []
    days = pl.DataFrame({"date": sessions().days}).with_row_index("session").cast({"session": pl.Int64})
    rows = quotes.join(days, on="date", how="left").filter(pl.col("date") >= FIRST_DAY)
    shut = rows.filter(pl.col("session").is_null() & pl.col("value").is_not_null())
    notes += _note(shut, "rows on days when the New York Stock Exchange was shut were skipped")

    is_return = pl.col("kind") == "return"
    rows = rows.filter(pl.col("session").is_not_null() & (pl.col("value").is_not_null() | is_return))
    rows = _one_row_a_day(rows.sort("ticker", "session", maintain_order=True))
    not_positive = pl.when(~is_return & (pl.col("value") <= 0)).then(pl.lit(_NOT_POSITIVE))
    rows = rows.with_columns(pl.col("problem").fill_null(not_positive))
    notes += _note(rows.filter(problem=_CONFLICT), "days with conflicting duplicate prices are not used")
    notes += _note(rows.filter(problem=_NOT_POSITIVE), "non-positive prices (zero or negative) are not used")

    sound = _with_ruptures(rows.filter(pl.col("problem").is_null()))
    notes += _note(sound.filter(rupture=_SPLIT), "moves look like unadjusted splits, and no label spans one")
    closes = pl.concat([sound, rows.filter(pl.col("problem").is_not_null())], how="diagonal")
    closes = closes.select("ticker", "date", "session", "close", "problem", "rupture")
    return closes.sort("ticker", "session") if sound.height < rows.height else closes, notes


def _continues() -> pl.Expr:
    return (pl.col("ticker") == pl.col("ticker").shift()).fill_null(False)


def _one_row_a_day(rows: pl.DataFrame) -> pl.DataFrame:
    repeats = _continues() & (pl.col("session") == pl.col("session").shift())
    rows = rows.with_columns(repeats=repeats, problem=pl.lit(None, pl.String))
    if not rows["repeats"].any():
        return rows
    value = pl.col("value")
    differs = (value.max() - value.min() > _AGREEMENT * value.abs().max()).over("ticker", "session")
    return rows.with_columns(problem=pl.when(differs).then(pl.lit(_CONFLICT))).filter(~pl.col("repeats"))


def _with_ruptures(rows: pl.DataFrame) -> pl.DataFrame:
    value, kind = pl.col("value"), pl.col("kind")
    is_return = kind == "return"
    # Returns give prices only relative to each other, and only as far as no day is missing.
    unlinked = is_return & (value.is_null() | (pl.col("session").diff() != 1))
    rupture = (
        pl.when(~_continues())
        .then(None)
        .when(kind != kind.shift())
        .then(pl.lit("prices of different kinds"))
        .when(unlinked)
        .then(pl.lit("missing return"))
        .when(~is_return & _looks_like_split())
        .then(pl.lit(_SPLIT))
    )
    rows = rows.with_columns(rupture=rupture, close=value)
    if not rows.select(is_return.any()).item():
        return rows
    rows = rows.with_columns(stretch=(~_continues() | pl.col("rupture").is_not_null()).cum_sum())
    compounded = (1 + value.fill_null(0)).cum_prod().over("stretch")
    return rows.with_columns(close=pl.when(is_return).then(compounded).otherwise(value))


def _looks_like_split() -> pl.Expr:
    fall = (pl.col("value").shift() / pl.col("value")).log()
    whole = pl.any_horizontal(
        (fall.abs() - math.log(ratio)).abs() < _SPLIT_TOLERANCE for ratio in _SPLIT_RATIOS
    )
    # Where the table lists its splits, even a small one is known. yfinance writes 0 for none.
    listed = pl.col("split").replace(0.0, 1.0).log()
    as_listed = (listed.abs() > math.log(1.04)) & ((fall - listed).abs() < fall.abs())
    three_for_two = (fall - math.log(1.5)).abs() < _THREE_FOR_TWO_TOLERANCE
    may_be_raw = pl.col("kind") == "close"
    return (
        whole | (fall.abs() > math.log(_SPLIT_RATIOS[-1])) | (may_be_raw & as_listed.fill_null(three_for_two))
    )


def _note(rows: pl.DataFrame, what: str) -> list[str]:
    if rows.is_empty():
        return []
    ticker, date = rows.select("ticker", "date").row(0)
    return [f"{what}: {rows.height:,}, such as {ticker or 'the one'} on {date}"]
