"""Price files, folders and data frames to daily closes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from finflag.documents.cells import Sheet
from finflag.documents.columns import listing
from finflag.documents.dates import DateOrder, check_order
from finflag.documents.tables import (
    TABLE_SUFFIXES,
    format_suffix,
    from_frame,
    is_frame,
    read_sheet,
    visible_files,
)
from finflag.errors import InputError
from finflag.market.closes import build_closes
from finflag.market.file_names import ticker_in_name
from finflag.market.quotes import UNNAMED, Quotes, read_quotes
from finflag.progress import log

_SUFFIXES = TABLE_SUFFIXES | {".txt", ".json"}
_MOST_NOTES = 20


@dataclass(frozen=True, kw_only=True)
class PriceOptions:
    """`ticker` is for a table that names none itself; it wins over the file's name."""

    price_column: str | None = None
    date_order: DateOrder | None = None
    ticker: str | None = None

    def __post_init__(self) -> None:
        check_order(self.date_order, "--price-date-order")


@dataclass(frozen=True, eq=False)
class Prices:
    """`closes` is as `build_closes` gives it. `sources` says which columns were used."""

    name: str
    closes: pl.DataFrame
    sources: tuple[str, ...]
    trouble: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return *self.sources, *self.trouble

    def notes_to_share(self) -> list[str]:
        """They do not tell where the files lie on this computer."""
        path = Path(self.name)
        return [note.replace(self.name, path.name) if path.is_absolute() else note for note in self.notes]


def load_prices(source: object, options: PriceOptions | None = None) -> Prices:
    """Read daily prices from a long or wide table, a file of one ticker, or a folder of such files."""
    options = options or PriceOptions()
    if is_frame(source):
        frame = from_frame(source)
        if frame.is_empty():
            raise InputError("the price data frame has no rows")
        name = "the price data frame"
        return _assemble([_read(Sheet(frame, frame.columns), options, options.ticker, name)], name)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected prices as a path or a data frame, not {type(source).__name__}")
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        return _load_folder(path, options)
    return _assemble([_read_file(path, options, options.ticker or ticker_in_name(path))], str(path))


def _load_folder(folder: Path, options: PriceOptions) -> Prices:
    tables, skipped = [], []
    for path in visible_files(folder):
        try:
            # One ticker cannot be every file's, so here the file's name comes first.
            quotes = _read_file(path, options, ticker_in_name(path) or options.ticker)
            if quotes.rows["ticker"][0] == UNNAMED:
                raise InputError(f"{path}: it names no ticker; rename it to one, or give --price-ticker")
            tables.append(quotes)
        except InputError as error:
            skipped.append(str(error))
    if not tables:
        raise InputError(skipped[0] if skipped else f"{folder}: the folder holds no files")
    return _assemble(tables, str(folder), [f"skipped {reason}" for reason in skipped])


def _read_file(path: Path, options: PriceOptions, ticker: str | None) -> Quotes:
    if format_suffix(path) not in _SUFFIXES or not path.is_file():
        raise InputError(
            f"{path}: not a kind of price file that finflag reads ({' '.join(sorted(_SUFFIXES))})"
        )
    return _read(read_sheet(path), options, ticker, str(path))


def _read(sheet: Sheet, options: PriceOptions, ticker: str | None, table: str) -> Quotes:
    try:
        return read_quotes(
            sheet,
            price_column=options.price_column,
            date_order=options.date_order,
            ticker=ticker,
            table=table,
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{table}: not a table of prices ({str(error).splitlines()[0]})") from error


def _assemble(tables: Sequence[Quotes], name: str, skipped: Sequence[str] = ()) -> Prices:
    closes, trouble = build_closes(pl.concat(quotes.rows for quotes in tables))
    if closes.is_empty():
        raise InputError(f"{name}: no price falls on a trading day of the New York Stock Exchange since 1970")
    by_source: dict[str, set[str]] = {}
    for quotes in tables:
        by_source.setdefault(quotes.source, set()).update(quotes.rows["ticker"].unique())
    sources = [
        f"{name}: using {source} for {listing(sorted(tickers), 4) or 'a company with no stated ticker'}"
        for source, tickers in by_source.items()
    ]
    of_files = [*skipped, *(note for quotes in tables for note in quotes.trouble)]
    notes = of_files[:_MOST_NOTES]
    if len(of_files) > _MOST_NOTES:
        notes.append(f"{name}: {len(of_files) - _MOST_NOTES:,} more notes like these are not shown")
    return Prices(name, closes, tuple(sources), (*notes, *(f"{name}: {note}" for note in trouble)))


def as_prices(source: Any, options: PriceOptions | None = None) -> Prices:
    """Load them unless they are loaded, and log what was odd in them."""
    if isinstance(source, Prices):
        return source
    prices = load_prices(source, options)
    for note in prices.sources:
        log.info("%s", note)
    for note in prices.trouble:
        log.warning("%s", note)
    return prices
