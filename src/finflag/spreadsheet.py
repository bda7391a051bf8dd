"""Tables as CSV that is safe to open in a spreadsheet."""

import re

import polars as pl

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?", re.ASCII)


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def to_csv(table: pl.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    >>> print(to_csv(pl.DataFrame({"id": ["=1+1", "a"], "return": [-0.5, 0.25]})), end="")
    id,return
    '=1+1,-0.5
    a,0.25
    """
    cells = pl.col(pl.String).map_elements(_as_text, return_dtype=pl.String)
    return table.with_columns(cells).rename(_as_text).write_csv()
