"""One price table to rows of ticker, date and value."""

import datetime
from dataclasses import dataclass
from typing import get_args

import polars as pl

from finflag.documents.cells import FAULT, Sheet
from finflag.documents.dates import EASTERN, DateOrder, is_missing, parse_dates
from finflag.documents.numbers import parse_numbers
from finflag.documents.tickers import ticker_key
from finflag.errors import InputError
from finflag.market.layouts import Kind, Layout, find_layout

UNNAMED = ""
"""The ticker of prices that name none."""

_SPACINGS = {"weekly": (5, 9), "monthly": (26, 35), "quarterly": (85, 97), "yearly": (360, 370)}
_KIND_NOTES: dict[Kind, str] = {
    "adjusted": "adjusted",
    "close": "no adjusted column in use, so dividends and splits may be unadjusted",
    "unstated": "taken to be adjusted",
    "return": "daily returns, compounded",
}


@dataclass(frozen=True)
class Quotes:
    """`rows` has `ticker`, `date`, `value` (null where the cell held no number), `kind` and `split`."""

    rows: pl.DataFrame
    source: str
    trouble: tuple[str, ...]


def read_quotes(
    sheet: Sheet, *, price_column: str | None, date_order: DateOrder | None, ticker: str | None, table: str
) -> Quotes:
    """Read a table in any layout. `ticker` is for one that names none."""
    layout = find_layout(sheet, price_column, table)
    frame, trouble = layout.frame, []
    dates = _trading_dates(frame[layout.date], date_order, table)
    if dates.is_null().all():
        raise InputError(
            f"{table}: no date column; column {layout.date!r} holds no dates, so head the right one 'date'"
        )
    faults = frame.get_column(FAULT, default=pl.repeat(None, frame.height, eager=True))
    undated = frame[layout.date].filter(dates.is_null() & faults.is_null())
    trouble += _skipped("rows with no readable date", undated) + _skipped("damaged rows", faults.drop_nulls())
    usable = dates.is_not_null() & faults.is_null()

    rows = _stack(frame.filter(usable), dates.filter(usable), layout, ticker or UNNAMED, table)
    if rows["value"].is_null().all():
        raise InputError("; ".join([f"{table}: {layout.description} holds no numbers", *trouble]))
    if rows["ticker"].is_null().all():
        raise InputError(f"{table}: column {layout.ticker!r} holds no tickers")
    if not layout.ticker and len(layout.series) == 1 and _has_many_a_day(rows):
        raise InputError(
            f"{table}: conflicting duplicates, with several prices on most days; "
            "give one close a day, or head the column that tells the companies apart 'ticker'"
        )
    trouble += _skipped("rows with no ticker", rows["date"].filter(rows["ticker"].is_null()))
    trouble += _skipped(
        "cells with no usable number", rows["cell"].filter(rows["value"].is_null()).drop_nulls()
    )
    rows = _daily_only(rows.drop("cell").drop_nulls("ticker"), table, trouble)
    source = f"{layout.description} ({_KIND_NOTES[layout.kind]})"
    return Quotes(rows, source, tuple(f"{table}: {note}" for note in trouble))


def _skipped(what: str, examples: pl.Series) -> list[str]:
    if examples.is_empty():
        return []
    return [f"{what} were skipped: {len(examples):,}, such as {str(examples[0] or '')[:60]!r}"]


def _has_many_a_day(rows: pl.DataFrame) -> bool:
    values_a_day = rows.group_by("date").agg(pl.col("value").drop_nulls().n_unique())["value"]
    return (values_a_day > 1).sum() > len(values_a_day) / 2


def _trading_dates(cells: pl.Series, order: DateOrder | None, table: str) -> pl.Series:
    if cells.dtype == pl.Date:
        return cells
    cells = cells.cast(pl.String)
    stamps = parse_dates(cells.unique(maintain_order=True), order, option="--price-date-order", table=table)
    # Vendors stamp a day with midnight, in their own zone or in UTC. Any other instant is a time in New York.
    days = stamps
    if not all(stamp.is_midnight for stamp in stamps.values()):
        days = {cell: stamp.in_zone(datetime.UTC) for cell, stamp in stamps.items()}
        if not all(stamp.is_midnight for stamp in days.values()):
            days = {
                cell: stamp if stamp.is_midnight else stamp.in_zone(EASTERN) for cell, stamp in stamps.items()
            }
    meanings = {cell: stamp.date for cell, stamp in days.items()}
    return cells.replace_strict(meanings, default=None, return_dtype=pl.Date)


def _stack(frame: pl.DataFrame, dates: pl.Series, layout: Layout, ticker: str, table: str) -> pl.DataFrame:
    """One row a ticker and day, with the cell as written beside its value."""
    # Float32 goes through text too, which gives back the 10.1 that was meant and so keeps ties exact.
    are_exact = all(frame[name].dtype == pl.Float64 for name in layout.series)
    cell_type = pl.Float64 if are_exact else pl.String
    parts = []
    for name, owner in layout.series.items():
        tickers = pl.lit(ticker_key(owner or ticker))
        if layout.ticker:
            tickers = pl.lit(_ticker_keys(frame[layout.ticker]))
        part = pl.DataFrame({"date": dates, "cell": frame[name].cast(cell_type)})
        parts.append(part.with_columns(tickers.alias("ticker")))
    rows = pl.concat(parts)

    values = parse_numbers(rows["cell"], table)
    if layout.negative_is_quote:
        # CRSP marks the midpoint of bid and ask with a minus sign, and no price at all with zero.
        values = values.abs().replace(0.0, None)
    if layout.factor:
        values = values / parse_numbers(frame[layout.factor], table).replace(0.0, None)
    if layout.kind == "return":
        values = _checked_returns(values, layout, table)
    splits = parse_numbers(frame[layout.splits], table).fill_null(1.0) if layout.splits else None
    kind = pl.lit(layout.kind, pl.Enum(get_args(Kind)))
    rows = rows.with_columns(value=values, kind=kind, split=pl.lit(splits, pl.Float64))
    if len(layout.series) > 1:
        # A wide table has blanks wherever a company was not yet, or no longer, listed.
        blanks = [
            cell for cell in rows.filter(values.is_null())["cell"].unique().drop_nulls() if is_missing(cell)
        ]
        rows = rows.filter(~pl.col("cell").is_in(pl.Series(blanks, dtype=cell_type).implode()))
    return rows


def _ticker_keys(cells: pl.Series) -> pl.Series:
    cells = cells.cast(pl.String)
    keys = {cell: ticker_key(cell) or None for cell in cells.unique().drop_nulls()}
    return cells.replace_strict(keys, default=None, return_dtype=pl.String)


def _checked_returns(values: pl.Series, layout: Layout, table: str) -> pl.Series:
    if (values.abs() > 0.25).sum() > values.count() / 2:
        raise InputError(
            f"{table}: {layout.description} is too large to be daily returns as fractions; "
            "divide it by 100, or name a column of prices with --price-column"
        )
    # CRSP's codes for a missing return are -66, -77, -88 and -99.
    return pl.select(pl.when(values > -1).then(values)).to_series()


def _daily_only(rows: pl.DataFrame, table: str, trouble: list[str]) -> pl.DataFrame:
    """Leave out tickers whose rows are a week or more apart: such a row's date is rarely its price's."""
    gaps = pl.col("date").unique().sort().diff().drop_nulls().dt.total_days()
    by_ticker = rows.drop_nulls("value").group_by("ticker").agg(gaps.alias("gaps")).sort("ticker")
    by_ticker = by_ticker.filter((pl.col("gaps").list.len() >= 3) & (pl.col("gaps").list.median() >= 5))
    for spacing, (least, most) in _SPACINGS.items():
        share = pl.col("gaps").list.eval(pl.element().is_between(least, most)).list.mean()
        tickers = by_ticker.filter(share >= 0.8)["ticker"]
        if tickers.is_empty():
            continue
        rows = rows.filter(~pl.col("ticker").is_in(tickers.implode()))
        if rows.is_empty():
            raise InputError(f"{table}: {spacing} rows; labels need a price for every trading day")
        trouble += _skipped(f"tickers with {spacing} rows", tickers)
    return rows
