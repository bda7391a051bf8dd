"""CSV and its relatives: text to rows of cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from finflag.documents.cells import FAULT, SAMPLE_ROWS, Row, find_header, usual_names

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SEPARATORS = ",;\t| "
_BATCH_ROWS = 50_000


def read_delimited(text: str) -> pl.DataFrame:
    """Every row as a list of `cells`, with a fault where it cannot be split."""
    # The default limit of 131,072 characters is less than a long call.
    csv.field_size_limit(2**31 - 1)
    separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate))
    if '"' not in text and separator != " ":
        # Without quotes a split is exact, and several times faster on millions of prices.
        lines = pl.Series("cells", [text]).str.replace_all("\r", "\n", literal=True).str.split("\n").explode()
        return lines.str.split(separator).to_frame().with_columns(pl.lit(None, pl.String).alias(FAULT))
    rows = _rows(text, separator)
    schema = pl.Schema({"cells": pl.List(pl.String), FAULT: pl.String()})
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(_as_frame(batch))
    return pl.concat(batches)


def _as_frame(batch: list[tuple[list[str], str | None]]) -> pl.DataFrame:
    # Polars builds a column of lists far more slowly than it regroups a flat one.
    flat = pl.Series([cell for cells, _ in batch for cell in cells], dtype=pl.String)
    owner = pl.Series([number for number, (cells, _) in enumerate(batch) for _ in cells], dtype=pl.Int32)
    grouped = pl.DataFrame({"cells": flat, "row": owner}).group_by("row", maintain_order=True).agg("cells")
    return grouped.select("cells", pl.Series(FAULT, [fault for _, fault in batch], dtype=pl.String))


def _fit(text: str, separator: str) -> tuple[int, bool, int]:
    """How much like a table the first rows look when split at `separator`."""
    sample = [cells for cells, _ in islice(_rows(text, separator), SAMPLE_ROWS)]
    if not sample:
        return 0, False, 0
    rows: list[Row] = [[cell.strip() or None for cell in cells] for cells in sample]
    header = find_header(rows)
    width = len(rows[header])
    agreeing = sum(len(row) == width for row in rows[header:])
    # R separates with spaces, but so does prose: only a perfectly regular file counts.
    if separator == " " and (len({len(row) for row in rows[1:]}) != 1 or header or len(rows) < 5):
        return -1, False, 0
    return usual_names(rows[header]), width > 1, agreeing


def _rows(text: str, separator: str) -> Iterator[tuple[list[str], str | None]]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for match in _LINE.finditer(text):
            line = match.group()
            taken.append(line)
            # A space after the closing quote would make the strict reader reject the row.
            yield line.rstrip() + "\n" if line.rstrip("\r\n").endswith('" ') else line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(taken) > 1 or taken[0].count('"') % 2:
                first = reader.line_num - len(taken) + 1
                yield [""], f"a quotation mark is not closed in lines {first} to {reader.line_num}"
                continue
            # A cell that merely starts with a quotation: "Yes," she said.
            cells = next(csv.reader(taken, delimiter=separator, skipinitialspace=True))
        if cells:
            yield cells, None
