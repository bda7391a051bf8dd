"""The text column of a Parquet file, left on disk."""

import functools
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from finflag.documents.tables import reading
from finflag.errors import InputError

_BLOCK_ROWS = 128


@dataclass(frozen=True)
class ParquetTexts:
    """Fetches a block of rows at a time, so that reading in order is fast and memory stays flat."""

    path: Path
    column: str
    modified: int

    @classmethod
    def open(cls, path: Path, column: str) -> ParquetTexts:
        return cls(path.resolve(), column, path.stat().st_mtime_ns)

    def __getitem__(self, row: int) -> object:
        block, offset = divmod(row, _BLOCK_ROWS)
        return _read_block(self, block)[offset]


# Several blocks, because calls sorted by date alternate between files.
@functools.lru_cache(maxsize=16)
def _read_block(texts: ParquetTexts, block: int) -> list[object]:
    with reading(texts.path):
        # Rows are found by number, so a rewritten file would pair texts with the wrong ids.
        if texts.path.stat().st_mtime_ns != texts.modified:
            raise InputError("the file changed while it was being read")
        rows = pl.scan_parquet(texts.path, glob=False).slice(block * _BLOCK_ROWS, _BLOCK_ROWS)
        return rows.select(texts.column).collect().to_series().to_list()
