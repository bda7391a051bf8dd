"""The columns of a table of calls: which is which, and what each row says."""

import dataclasses
import datetime
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from finflag.documents import columns as usual
from finflag.documents.call import Call, Failure, ReadOptions
from finflag.documents.cells import FAULT
from finflag.documents.dates import EASTERN, Stamp, is_missing, parse_dates, parse_time
from finflag.documents.numbers import parse_numbers
from finflag.documents.tickers import clean_ticker
from finflag.errors import InputError


@dataclass(frozen=True, kw_only=True)
class CallColumns:
    """The name of each column that a table has."""

    id: str | None = None
    text: str | None = None
    ticker: str | None = None
    date: str | None = None
    time: str | None = None
    label: str | None = None
    sector: str | None = None
    inputs: tuple[str, ...] = ()

    @property
    def names(self) -> set[str]:
        return {name for name in vars(self).values() if isinstance(name, str)} | set(self.inputs)


def find_columns(names: Sequence[str], options: ReadOptions, table: str) -> CallColumns:
    """The columns that the options name, and otherwise those with usual names."""
    named = {
        role: usual.named_column(names, name, option=f"--{role}-column", table=table)
        for role in ("id", "text", "ticker", "date", "time", "label")
        if (name := getattr(options, f"{role}_column"))
    }
    free = [name for name in names if name not in named.values()]
    found = CallColumns(
        id=usual.usual_column(free, usual.ID),
        text=usual.usual_column(free, usual.TEXT),
        ticker=usual.usual_column(free, usual.TICKER),
        date=usual.usual_column(free, (*usual.DATE, "filingdate", "filed", "reportdate", "reporteddate")),
        time=usual.usual_column(free, usual.TIME),
        label=usual.usual_column(free, usual.LABEL),
        sector=usual.usual_column(free, usual.SECTOR),
    )
    found = dataclasses.replace(found, **named)  # type: ignore[arg-type]
    inputs = [
        usual.named_column(names, name, option="--inputs", table=table) for name in options.input_columns
    ]
    if taken := found.names.intersection(inputs):
        raise InputError(f"{table}: the column {min(taken)} has another use, and cannot be one of --inputs")
    return dataclasses.replace(found, inputs=tuple(inputs))


def overrides(options: ReadOptions) -> Call:
    """The ticker, date and time that the options set for every call."""
    date, time = options.date, options.time
    stamp = parse_dates([date], options.date_order, option="--date-order", table="--date").get(date)
    if date and not stamp:
        raise InputError(f"--date: {date!r} is not a date; write it as 2024-01-31")
    clock = parse_time(time) if time else None
    if time and not clock:
        raise InputError(f"--time: {time!r} is not a time; write it as 16:30, US Eastern")
    if clock and clock.tzinfo not in (None, EASTERN) and not stamp:
        raise InputError(f"--time: {time!r} is not US Eastern, and converting it needs --date")
    if stamp and stamp.is_midnight:
        stamp = Stamp(stamp.date)
    return Call("", clean_ticker(options.ticker), *_eastern(stamp, clock))


def read_rows(
    frame: pl.DataFrame, columns: CallColumns, options: ReadOptions, table: str
) -> Iterator[Call | Failure]:
    """What each row says, short of its text. The id is empty where the row has none."""

    def cells(name: str | None) -> list[object]:
        if name is None or name not in frame.columns:
            return [None] * frame.height
        return [str(cell) for cell in frame[name]] if frame[name].dtype.is_nested() else frame[name].to_list()

    dates = cells(None if options.date else columns.date)
    times = cells(None if options.time else columns.time)
    stamps = parse_dates(dates, options.date_order, option="--date-order", table=table)
    clocks = {time: parse_time(time) for time in set(times)}
    # Midnight UTC is a real time for one evening call, but in every row it is only a way to write dates.
    only_dates = all(stamp.is_midnight for stamp in stamps.values())
    in_utc = any(re.search("utc|gmt", name or "", re.IGNORECASE) for name in (columns.date, columns.time))
    given = overrides(options)

    others = map(cells, (columns.id, columns.ticker, columns.label, columns.sector, FAULT))
    numbers = [_numbers(frame[name], table) for name in columns.inputs]
    rows = zip(dates, times, *others, *numbers, strict=True)
    for date, time, identifier, ticker, label, sector, fault, *inputs in rows:
        name = _as_name(identifier) or ""
        stamp, clock = stamps.get(date), clocks[time]
        if fault:
            yield Failure(name, str(fault))
        elif not stamp and not is_missing(date):
            yield Failure(name, f"{str(date)[:40]!r} in column {columns.date} is not a date")
        # Words such as "after close" or "TBA" leave the time unknown, which no label is harmed by.
        elif not clock and re.search(r"\d", str(time)):
            yield Failure(name, f"{str(time)[:40]!r} in column {columns.time} is not a time")
        else:
            if stamp and stamp.is_midnight and (only_dates or not (stamp.time and stamp.time.tzinfo)):
                stamp = Stamp(stamp.date)
            row = Call("", clean_ticker(ticker), *_eastern(stamp, clock, in_utc=in_utc))
            known = given.completed_from(row)
            yield dataclasses.replace(
                known, id=name, label=_as_label(label), sector=_as_name(sector), inputs=tuple(inputs)
            )


def _numbers(cells: pl.Series, table: str) -> list[float | None]:
    """An empty cell is a missing number, but words mean that the column is not what was meant."""
    if cells.dtype == pl.Boolean:
        cells = cells.cast(pl.Int8)
    if cells.dtype.is_nested():
        raise InputError(f"{table}: the column {cells.name} holds lists, and --inputs needs numbers")
    numbers = parse_numbers(cells, table, any_scale=False)
    for cell in [] if cells.dtype.is_numeric() else cells.filter(numbers.is_null()):
        if not is_missing(cell):
            raise InputError(f"{table}: {str(cell)[:40]!r} in column {cells.name} is not a number")
    return numbers.to_list()


def _eastern(
    stamp: Stamp | None, clock: datetime.time | None, *, in_utc: bool = False
) -> tuple[datetime.date | None, datetime.time | None]:
    time = clock or (stamp.time if stamp else None)
    if time and time.tzinfo is None and in_utc:
        time = time.replace(tzinfo=datetime.UTC)
    if stamp is None:
        # Another zone's time cannot be converted without the date.
        return None, time.replace(tzinfo=None) if time and time.tzinfo in (None, EASTERN) else None
    if clock and clock.tzinfo is None and not in_utc:
        return stamp.in_zone(EASTERN).date, clock
    eastern = Stamp(stamp.date, time).in_zone(EASTERN)
    return eastern.date, eastern.time


def _as_name(value: object) -> str | None:
    if value is None or value != value:
        return None
    # One empty cell makes pandas hold a column of whole numbers as floats.
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return " ".join(str(whole).split()) or None


def _as_label(value: object) -> str | None:
    text = _as_name(value)
    if text is None or (is_missing(text) and text != "-"):
        return None
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if re.fullmatch(r"[+-]?\d{1,15}(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?", text):
        return _as_name(float(text.replace(",", ".")))
    return text.lower() if text.lower() in {"true", "false"} else text
