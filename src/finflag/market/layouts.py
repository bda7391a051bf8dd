"""Where a price table keeps its dates, tickers and prices."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from finflag.documents import columns as usual
from finflag.documents.cells import FAULT, Row, Sheet
from finflag.documents.columns import listing, named_column, plain_name, usual_column
from finflag.errors import InputError

Kind = Literal["adjusted", "close", "unstated", "return"]

# CRSP and Compustat give raw prices, and beside them returns or factors that allow for splits.
_CRSP_PRICES = ("prc", "dlyprc")
_RETURNS = ("ret", "dlyret", "retx", "dlyretx", "return", "returns", "dailyreturn", "totalreturn", "retadj")
_FACTORS = {
    "prc": ("cfacpr",),
    "dlyprc": ("dlycumfacpr",),
    "dlyclose": ("dlycumfacpr",),
    "prccd": ("ajexdi",),
}
_SPLITS = ("splitcoefficient", "stocksplits", "splitfactor", "splitratio", "splits", "split")
_OTHER_FIELDS = ("open", "high", "low", "volume", "vol", "bid", "ask", "value")
_FIELDS = frozenset((*usual.ADJUSTED_CLOSE, *usual.CLOSE, *_RETURNS, *_SPLITS, *_OTHER_FIELDS))
_TICKER = re.compile(r"\^?[A-Z][A-Z0-9]{0,5}(?:[./ -][A-Z]{1,2})?(?: EQUITY| INDEX)?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """`series` maps each column of prices to its ticker, or to None where the heading names none."""

    frame: pl.DataFrame
    date: str
    series: dict[str, str | None]
    kind: Kind
    description: str
    ticker: str | None = None
    factor: str | None = None
    splits: str | None = None
    negative_is_quote: bool = False


def find_layout(sheet: Sheet, price_column: str | None, table: str) -> Layout:
    """Tell a long table from a wide one, and choose the best column of prices."""
    frame, headings = _ticker_row(sheet)
    names = [name for name in frame.columns if name != FAULT]
    # R and pandas write the dates first, under no heading or one that means nothing.
    date = usual_column(names, usual.DATE) or usual_column(names, ("day", "time", "index", "dt")) or names[0]
    names.remove(date)
    ticker = _ticker_column(frame.select(names))

    if not ticker and (headings := headings or _joined_headings(names)):
        whole = price_column in headings
        field, kind = _choose(
            list(dict.fromkeys(field for _, field in headings.values())),
            headings[price_column][1] if price_column and whole else price_column,
            table,
        )
        series: dict[str, str | None] = {
            name: owner for name, (owner, own) in headings.items() if own == field
        }
        return Layout(frame=frame, date=date, series=series, kind=kind, description=f"column {field!r}")
    if not ticker and not price_column and (tickers := _ticker_headings(names)):
        series = {name: re.sub(r" \(column \d+\)$", "", name) for name in tickers}
        return Layout(
            frame=frame, date=date, series=series, kind="unstated", description="one column a ticker"
        )

    column, kind = _choose(names, price_column, table)
    layout = Layout(
        frame=frame,
        date=date,
        series={column: None},
        kind=kind,
        description=f"column {column!r}",
        ticker=ticker,
        splits=usual_column(names, _SPLITS),
        negative_is_quote=plain_name(column) in _CRSP_PRICES,
    )
    if factor := usual_column(names, _FACTORS.get(plain_name(column), ())):
        description = f"{layout.description} over {factor!r}"
        return dataclasses.replace(layout, kind="adjusted", factor=factor, description=description)
    return layout


def _choose(names: Sequence[str], named: str | None, table: str) -> tuple[str, Kind]:
    close, returns = usual_column(names, usual.CLOSE), usual_column(names, _RETURNS)
    if named:
        column = named_column(names, named, option="--price-column", table=table)
    elif found := usual_column(names, usual.ADJUSTED_CLOSE):
        column = found
    elif returns and (close is None or plain_name(close) in _FACTORS):
        column = returns
    elif close:
        column = close
    else:
        raise InputError(
            f"{table}: no recognisable price column among {listing(names)}; name it with --price-column"
        )
    if not named and any(name.startswith(f"{column} (column ") for name in names):
        raise InputError(f"{table}: several columns are headed {column!r}; head each with its ticker")
    if plain_name(column) in _RETURNS:
        return column, "return"
    return column, "adjusted" if re.search("(?<!un)adj", plain_name(column)) else "close"


def _ticker_column(frame: pl.DataFrame) -> str | None:
    def first_cells(name: str) -> list[str]:
        return frame[name].drop_nulls().head(20).cast(pl.String).to_list()

    column = usual_column(frame.columns, usual.TICKER)
    # SYM is a company too: in a wide table its column holds prices.
    if column and not any(re.fullmatch(r"\$?[\d,]+[.,]\d+", cell) for cell in first_cells(column)):
        return column
    vague = usual_column(frame.columns, ("code", "name", "security", "instrument", "asset", "company"))
    if vague and all(cell.isupper() and _TICKER.fullmatch(cell) for cell in first_cells(vague)):
        return vague
    return usual_column(frame.columns, ["permno"])


def _ticker_row(sheet: Sheet) -> tuple[pl.DataFrame, dict[str, tuple[str, str]]]:
    """Each column's ticker and field, where yfinance's second row of headings gives the tickers."""
    frame = sheet.frame
    first = [None if cell is None else str(cell) for cell in frame.row(0)]
    options: list[tuple[Row, int]] = [(first, 1), *((row, 0) for row in sheet.above[-1:])]
    for row, skipped in options:
        cells = [*row, *[None] * len(sheet.header)][: len(sheet.header)]
        label = plain_name(cells[0] or "").removesuffix("s")
        start = next((number for number, cell in enumerate(cells) if number and cell), None)
        if label not in ("", *usual.TICKER) or start is None:
            continue
        # A workbook merges a repeated heading into one cell.
        owners = pl.Series(cells[start:], dtype=pl.String).forward_fill()
        fields = pl.Series(sheet.header[start:], dtype=pl.String).forward_fill()
        pairs = list(zip(owners, fields, strict=True))
        if all(_TICKER.fullmatch(owner) for owner in owners) and fields[0] and len(set(pairs)) == len(pairs):
            body = frame.slice(skipped)
            # The name of the date column has a row of its own.
            if not body.is_empty() and plain_name(str(body[0, 0])) in usual.DATE:
                body = body.slice(1)
            return body, dict(zip(frame.columns[start:], pairs, strict=False))
    return frame, {}


def _joined_headings(names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each column's ticker and field, from `XYZ.Adjusted`, `Close_XYZ` or `('Close', 'XYZ')`."""
    if usual_column(names, usual.ADJUSTED_CLOSE + usual.CLOSE):
        return {}
    headings = {name: pair for name in names if (pair := _split_heading(name))}
    # One heading alone may be "Prev Close"; a ticker is in capitals, or comes with several fields.
    uses = Counter(owner for owner, _ in headings.values())
    return {name: pair for name, pair in headings.items() if pair[0].isupper() or uses[pair[0]] > 2}


def _split_heading(name: str) -> tuple[str, str] | None:
    name = re.sub(r"[()',]", "", name)
    cuts = [(name[: gap.start()], name[gap.end() :]) for gap in re.finditer(r"[._ :-]+", name)]
    pairs = [
        (owner, field)
        for left, right in cuts
        for owner, field in ((left, right), (right, left))
        if plain_name(field) in _FIELDS and _TICKER.fullmatch(owner)
    ]
    return max(pairs, key=lambda pair: len(pair[1]), default=None)


def _ticker_headings(names: Sequence[str]) -> list[str]:
    """The columns of a table with one column a ticker. OPEN and LOW are tickers only among many others."""
    shaped = [name for name in names if _TICKER.fullmatch(re.sub(r" \(column \d+\)$", "", name))]
    if any(name.isupper() for name in shaped):
        shaped = [name for name in shaped if name.isupper()]
    elif len(shaped) < 2:
        return []
    others = [name for name in shaped if plain_name(name) not in _FIELDS]
    least = 10 if usual_column(names, usual.ADJUSTED_CLOSE + usual.CLOSE + _RETURNS) else 0
    return shaped if len(others) >= len(names) / 2 and len(others) > least else []
