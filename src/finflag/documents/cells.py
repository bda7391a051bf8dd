"""Rows of cells to a table: find the header among titles and notes, and name the columns."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from finflag.documents.columns import DATE, ID, USUAL_NAMES, plain_name, usual_column

Row = Sequence[str | None]

FAULT = "(fault)"
"""The column that says why a row is damaged. A table has it only if some row is."""

SAMPLE_ROWS = 50
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Sheet:
    """A table, with its header as written (a name can repeat or be missing) and the rows above that."""

    frame: pl.DataFrame
    header: Row
    above: Sequence[Row] = ()


def usual_names(row: Row) -> int:
    """How many different usual column names a row holds."""
    return len({plain_name(cell) for cell in row if cell and len(cell) <= _LONGEST_NAME} & USUAL_NAMES)


def find_header(rows: Sequence[Row]) -> int:
    """The first row that holds the most usual column names and is as wide as the table."""
    # R leaves the column of row names out of the header, hence one less.
    width = statistics.mode(_span(row) for row in rows)
    least = max(width - 1, min(width, 2))

    def rank(number: int) -> tuple[bool, int, bool]:
        wide = _span(rows[number]) >= least
        names = usual_names(rows[number])
        return wide or names > 1 or (number == 0 and len(rows) > 1 and names > 0), names, wide

    return max(range(len(rows)), key=rank)


def make_sheet(rows: pl.DataFrame) -> Sheet:
    """Turn a frame of `cells` (lists of strings) and faults into a table of stripped strings."""
    filled = pl.col("cells").list.join("").str.contains(r"\S") | pl.col(FAULT).is_not_null()
    rows = rows.filter(filled)
    if rows.is_empty():
        return Sheet(pl.DataFrame(), ())
    sample = [[(cell or "").strip() or None for cell in row] for row in rows["cells"][:SAMPLE_ROWS].to_list()]
    start = find_header(sample)
    header, below = sample[start], sample[start + 1 :]
    one_short = all(_span(row) == len(header) + 1 for row in below)
    if one_short and _are_row_names(below) and not usual_column([header[0] or ""], DATE + ID):
        header = [None, *header]
    header = header[: _span(header)]

    cells = pl.col("cells")
    overflows = cells.list.slice(len(header)).list.join("").str.contains(r"\S")
    frame = rows.slice(start + 1).select(
        *(
            cells.list.get(number, null_on_oob=True).str.strip_chars().replace("", None).alias(name)
            for number, name in enumerate(_distinct(header))
        ),
        pl.col(FAULT).fill_null(pl.when(overflows).then(pl.lit("the row has more cells than the header"))),
    )
    return Sheet(without_unused_fault(frame), header, sample[:start])


def without_unused_fault(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.drop(FAULT) if frame[FAULT].is_null().all() else frame


def _span(row: Row) -> int:
    return max((number + 1 for number, cell in enumerate(row) if cell), default=0)


def _are_row_names(rows: Sequence[Row]) -> bool:
    """Whether the first cells are the row numbers or ISO dates that R writes without a heading."""
    firsts = [row[0] or "" for row in rows]
    numbered = firsts == [str(number + 1) for number in range(len(rows))]
    return len(rows) > 2 and (numbered or all(first.count("-") == 2 and len(first) == 10 for first in firsts))


def _distinct(header: Row) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, start=1):
        name = cell or f"column {number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} (column {number})")
    return names
