"""Table files and data frames to one kind of table."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from finflag.documents.cells import FAULT, Sheet, make_sheet, usual_names, without_unused_fault
from finflag.documents.decoding import decode
from finflag.documents.delimited import read_delimited
from finflag.errors import InputError

PARQUET_SUFFIXES = frozenset({".parquet", ".pq"})
_JSON_SUFFIXES = frozenset({".jsonl", ".ndjson", ".json"})
_WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
TABLE_SUFFIXES = PARQUET_SUFFIXES | _WORKBOOK_SUFFIXES | {".csv", ".tsv", ".tab", ".psv", ".jsonl", ".ndjson"}


def read_table(path: str | Path) -> pl.DataFrame:
    """Read CSV with any usual separator, Parquet, JSON Lines or a workbook.

    Parquet keeps its types. Every other format gives stripped strings, and null for an empty cell, so that a
    ticker called NA or TRUE survives. Titles and empty rows are dropped. A damaged row stays, with its cause
    in the column `FAULT`.
    """
    return read_sheet(Path(path)).frame


def read_sheet(path: Path) -> Sheet:
    """`read_table`, with the header as written and the rows above it."""
    suffix = format_suffix(path)
    with reading(path):
        if suffix in PARQUET_SUFFIXES:
            frame = pl.read_parquet(path, glob=False)
            sheet = Sheet(frame.filter(~pl.all_horizontal(pl.all().is_null())), frame.columns)
        elif suffix in _WORKBOOK_SUFFIXES:
            sheet = _read_workbook(path.read_bytes())
        else:
            data = path.read_bytes()
            text = decode(gzip.decompress(data) if path.suffix.lower() == ".gz" else data)
            sheet = _read_records(text) if suffix in _JSON_SUFFIXES else make_sheet(read_delimited(text))
        if sheet.frame.is_empty():
            raise InputError("the table has no rows")
    return sheet


def is_text_table(path: Path) -> bool:
    """Whether a `.txt` file starts with a row of column names, as a spreadsheet's text export does."""
    if format_suffix(path) != ".txt":
        return False
    with reading(path), path.open("rb") as file:
        # Column names are ASCII, so dropping all other bytes reads them in any encoding.
        start = re.sub(rb"[^\t\r\n -~]", b"", file.read(1024)).decode()
    return usual_names(re.split(r"[\t,;|]", re.split(r"[\r\n]", start)[0])) >= 2


def format_suffix(path: Path) -> str:
    """The suffix that names the format: `.csv` for `PRICES.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever stops a table from being read as one line that names the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the file is damaged ({str(error).splitlines()[0]})") from error


def is_frame(source: object) -> bool:
    """Whether `source` is a polars or pandas table."""
    return type(source).__name__ == "DataFrame" or isinstance(source, pl.DataFrame | pl.LazyFrame)


def from_frame(source: Any) -> pl.DataFrame:
    """A polars or pandas table as polars. A pandas index that means something becomes a column."""
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if any(source.index.names) or source.index.dtype.kind not in "iu":
        source = source.reset_index(allow_duplicates=True)
    columns: dict[str, pl.Series] = {}
    # Polars' own conversion needs pyarrow, and stops at a column of mixed types.
    for name, values in source.items():
        heading = ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
        kind = values.dtype.kind if isinstance(values.dtype, np.dtype) else "O"
        if kind in "iufM":
            column = pl.Series(values.to_numpy("datetime64[us]" if kind == "M" else None), nan_to_null=True)
        else:
            cells = zip(values, values.isna(), strict=True)
            column = pl.Series(
                [None if missing else _as_cell(cell) for cell, missing in cells], dtype=pl.String
            )
        columns.setdefault(heading, column)
    return pl.DataFrame(columns)


def visible_files(folder: Path) -> list[Path]:
    """The files below a folder in order of name, less hidden ones and those that Office and Windows leave."""

    def is_hidden(name: str) -> bool:
        return name.startswith((".", "~$")) or name.lower() in {"__macosx", "thumbs.db", "desktop.ini"}

    return sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir() and not any(map(is_hidden, path.relative_to(folder).parts))
    )


def _read_workbook(data: bytes) -> Sheet:
    """The sheet that looks most like data, followed by any others with the same columns."""
    book = fastexcel.read_excel(data)
    sheets = []
    for name in book.sheet_names:
        grid = pl.DataFrame(book.load_sheet(name, header_row=None, dtypes="string"))
        if not grid.is_empty():
            cells = pl.concat_list(pl.all().cast(pl.String)).alias("cells")
            sheets.append(make_sheet(grid.select(cells, pl.lit(None, pl.String).alias(FAULT))))
    if not sheets:
        return Sheet(pl.DataFrame(), ())
    best = max(sheets, key=lambda sheet: usual_names(sheet.header))
    alike = [sheet.frame for sheet in sheets if sheet.header == best.header]
    return Sheet(pl.concat(alike, how="diagonal"), best.header, best.above)


def _read_records(text: str) -> Sheet:
    """JSON objects, one a line or in one array."""
    whole = _parse_json(text) if text.lstrip().startswith("[") else None
    if isinstance(whole, list):
        records = whole
    else:
        records = [_parse_json(line) for line in re.split(r"[\r\n]", text) if line.strip()]
    rows = [
        {key.strip(): _as_cell(value) for key, value in record.items()}
        if isinstance(record, dict)
        else {FAULT: "the row is not a JSON object"}
        for record in records
        if record != {}
    ]
    names = list(dict.fromkeys(name for row in rows for name in row if name != FAULT))
    if rows and not names:
        raise InputError("no line holds a JSON object")
    columns = {name: pl.Series([row.get(name) for row in rows], dtype=pl.String) for name in [*names, FAULT]}
    return Sheet(without_unused_fault(pl.DataFrame(columns)), names)


def _parse_json(text: str) -> object:
    try:
        return json.loads(text, strict=False)
    except ValueError, RecursionError:
        return None


def _as_cell(value: object) -> str | None:
    if value is None or value != value:  # NaN is how Python writes a missing value.
        return None
    text = (
        json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)
    )
    # JSON can escape half of a surrogate pair, which no UTF-8 string can hold.
    return text.strip().encode(errors="replace").decode() or None
