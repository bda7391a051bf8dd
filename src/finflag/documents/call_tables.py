"""A table to calls: one row a document, or one row a turn."""

import dataclasses
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from finflag.documents.call import Call, Failure, ReadOptions
from finflag.documents.call_columns import CallColumns, find_columns, read_rows
from finflag.documents.cells import FAULT
from finflag.documents.columns import listing, usual_column
from finflag.documents.document import Document
from finflag.documents.header import read_file_name
from finflag.documents.parquet_texts import ParquetTexts
from finflag.documents.reader import is_turn_table, read_text, read_turn_rows
from finflag.documents.tables import PARQUET_SUFFIXES, format_suffix, read_table, reading
from finflag.errors import InputError

_SAMPLE_ROWS = 64
_EXCEL_CELL = 32_767
_PERIOD_NAMES = ("year", "fiscalyear", "quarter", "fiscalquarter", "period")


@dataclass(frozen=True)
class CallTable:
    """A table's rows. `path` is None for a data frame; `texts` stands in for a column left on disk."""

    frame: pl.DataFrame
    path: Path | None = None
    texts: ParquetTexts | None = None

    @property
    def name(self) -> str:
        return str(self.path) if self.path else "the data frame"

    def place(self, row: int) -> str:
        return f"{self.name}, row {row + 1 if self.path else row}"

    def row_id(self, row: int) -> str:
        """Rows of a file count from 1 as people do, and those of a data frame from 0 as Python does."""
        return f"{self.path.stem}-{row + 1}" if self.path else str(row)


def open_table(path: Path, options: ReadOptions) -> CallTable:
    """Read a table file, leaving the documents of a Parquet file where they are."""
    if format_suffix(path) not in PARQUET_SUFFIXES:
        return CallTable(read_table(path), path)
    with reading(path):
        scan = pl.scan_parquet(path, glob=False)
        sample = scan.head(_SAMPLE_ROWS).collect()
    columns = find_columns(sample.columns, options, str(path))
    if columns.text is None or sample.is_empty() or _holds_turns(sample, columns):
        return CallTable(read_table(path), path)
    wanted = columns.names - {columns.text}
    with reading(path):
        frame = scan.with_row_index("(row)").select("(row)", *wanted).collect()
        frame = frame.select(*wanted, pl.repeat(None, pl.len()).alias(columns.text))
        return CallTable(frame, path, ParquetTexts.open(path, columns.text))


def read_calls(table: CallTable, options: ReadOptions, *, need_text: bool) -> Iterator[Call | Failure]:
    """Every row, as a call, part of a call or a failure."""
    columns = find_columns(table.frame.columns, options, table.name)
    if table.texts is None and _holds_turns(table.frame, columns):
        return _calls_of_turns(table, columns, options)
    if columns.text is None:
        lacking = {
            "text": need_text,
            "ticker": not (columns.ticker or options.ticker),
            "date": not (columns.date or options.date),
        }
        if role := next((role for role, lacks in lacking.items() if lacks), None):
            names = listing(table.frame.columns) or "none"
            raise InputError(f"{table.name}: no {role} column among {names}; name it with --{role}-column")
    return _calls_of_documents(table, columns, options, need_text)


def with_header(call: Call) -> Call | Failure:
    """Take a missing ticker or date from the document itself."""
    try:
        return call.completed_from(call.read())
    except InputError as error:
        return Failure(call.id, str(error))


def _calls_of_documents(
    table: CallTable, columns: CallColumns, options: ReadOptions, need_text: bool
) -> Iterator[Call | Failure]:
    texts = table.texts or (table.frame[columns.text] if columns.text else None)
    is_bare = table.frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
    for row, entry in enumerate(read_rows(table.frame, columns, options, table.name)):
        # In a data frame an empty row keeps its place, so that results line up with the input.
        if table.texts and is_bare[row] and table.texts[row] is None:
            continue
        entry = dataclasses.replace(entry, id=entry.id or table.row_id(row))
        place = table.place(row)
        if isinstance(entry, Failure):
            yield Failure(entry.id, f"{place}: {entry.reason}")
        elif texts is None:
            yield entry
        else:
            call = dataclasses.replace(entry, fetch=partial(_read_cell, texts, row, place))
            complete = call if call.ticker and call.date else with_header(call)
            yield call if isinstance(complete, Failure) and not need_text else complete


def _read_cell(texts: pl.Series | ParquetTexts, row: int, place: str) -> Document:
    cell = texts[row]
    if isinstance(cell, pl.Series):
        cell = cell.to_list()
    if isinstance(cell, str) and cell.startswith(('[{"', '["')):
        cell = _json_or_text(cell)
    if isinstance(cell, list) and cell and all(isinstance(turn, dict) for turn in cell):
        turns = [{key: None if value is None else str(value) for key, value in turn.items()} for turn in cell]
        return read_turn_rows(pl.DataFrame(turns, infer_schema_length=None), name=place)
    if isinstance(cell, list):
        cell = "\n".join(str(part) for part in cell if part)
    if not isinstance(cell, str) or not cell.strip():
        raise InputError(f"{place}: the cell holds no text")
    if len(cell) == _EXCEL_CELL and not isinstance(texts, ParquetTexts):
        raise InputError(f"{place}: the text was cut at Excel's limit of {_EXCEL_CELL:,} characters a cell")
    return read_text(cell, name=place)


def _json_or_text(cell: str) -> object:
    try:
        return json.loads(cell)
    except ValueError, RecursionError:
        return cell


def _holds_turns(frame: pl.DataFrame, columns: CallColumns) -> bool:
    # Speeches with a label each are documents, though they have a speaker, unless something groups them.
    if columns.label and frame[columns.label].drop_nulls().n_unique() > 1:
        keys = [name for name in (columns.id, columns.ticker, columns.date) if name]
        if not keys or frame[keys].is_unique().all():
            return False
    return is_turn_table(_with_text_named(frame, columns))


def _with_text_named(frame: pl.DataFrame, columns: CallColumns) -> pl.DataFrame:
    if columns.text is None or columns.text == "text":
        return frame
    return frame.drop("text", strict=False).rename({columns.text: "text"})


def _calls_of_turns(table: CallTable, columns: CallColumns, options: ReadOptions) -> Iterator[Call | Failure]:
    """Gather the turns into calls by id, ticker, date and fiscal period."""
    columns = _call_level(table.frame, columns, options)
    periods = [name for period in _PERIOD_NAMES if (name := usual_column(table.frame.columns, [period]))]
    frame = _filled_down(
        table.frame, [name for name in (columns.id, columns.ticker, columns.date) if name] + periods
    )

    groups: dict[tuple[object, ...], list[tuple[int, Call]]] = {}
    for row, entry in enumerate(read_rows(frame, columns, options, table.name)):
        if isinstance(entry, Failure):
            yield Failure(table.row_id(row), f"{table.place(row)}: {entry.reason}")
        else:
            key = (entry.id, entry.ticker, entry.date, *(frame[name][row] for name in periods))
            groups.setdefault(key, []).append((row, entry))

    turns = _with_text_named(frame, columns).drop(FAULT, strict=False)
    for key, members in groups.items():
        rows, entries = zip(*members, strict=True)
        if len(groups) == 1:
            fallback, name = table.path.stem if table.path else "0", table.name
        else:
            fallback = "_".join(str(part) for part in key if part) or table.row_id(rows[0])
            name = f"{table.name}, {fallback}"
        call = dataclasses.replace(
            entries[0],
            id=entries[0].id or fallback,
            time=_shared(entry.time for entry in entries),
            label=_shared(entry.label for entry in entries),
            inputs=tuple(map(_shared, zip(*(entry.inputs for entry in entries), strict=True))),
            fetch=partial(_read_turns, turns, pl.Series(rows), name),
        )
        if len(groups) == 1 and table.path:
            call = call.completed_from(read_file_name(table.path.stem))
        yield call if call.ticker and call.date else with_header(call)


def _shared[Value](values: Iterable[Value | None]) -> Value | None:
    """The one value of a call's turns. A time or label that changes from turn to turn is not the call's."""
    distinct = set(values) - {None}
    return distinct.pop() if len(distinct) == 1 else None


def _filled_down(frame: pl.DataFrame, details: list[str]) -> pl.DataFrame:
    """Spreadsheets often state a call's details in its first row only."""
    if not details:
        return frame
    stated = pl.when(pl.any_horizontal(pl.col(name).is_not_null() for name in details))
    source = stated.then(pl.int_range(pl.len())).forward_fill().backward_fill()
    return frame.with_columns(pl.col(name).gather(source) for name in details)


def _read_turns(turns: pl.DataFrame, rows: pl.Series, name: str) -> Document:
    return read_turn_rows(turns[rows], name=name)


def _call_level(frame: pl.DataFrame, columns: CallColumns, options: ReadOptions) -> CallColumns:
    """Set aside an `id`, `timestamp` or `time` column that numbers the turns, unless the user named it."""

    def kept(column: str | None, named: str | None) -> str | None:
        return column if column and (named or _comes_in_runs(frame[column])) else None

    is_offset = columns.date is not None and usual_column([columns.date], ["timestamp"]) is not None
    return dataclasses.replace(
        columns,
        id=kept(columns.id, options.id_column),
        date=kept(columns.date, options.date_column) if is_offset else columns.date,
        time=kept(columns.time, options.time_column),
    )


def _comes_in_runs(column: pl.Series) -> bool:
    return column.forward_fill().rle().len() * 2 <= column.len()
