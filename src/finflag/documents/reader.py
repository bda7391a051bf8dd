"""One file, string or table of turns -> a Document."""

from pathlib import Path

import polars as pl

from finflag.documents.assembly import assemble
from finflag.documents.cleaning import clean_lines
from finflag.documents.document import Document
from finflag.documents.limits import count_words
from finflag.documents.transcript import parse_transcript
from finflag.errors import InputError

TRANSCRIPT_SUFFIXES = frozenset({".txt", ".md", ".pdf", ".docx", ".html", ".htm", ".xml", ".json"})


def read_text(text: str, *, name: str = "") -> Document:
    """Read a transcript or plain prose held in a string."""
    try:
        count_words(text)
        return assemble(parse_transcript(clean_lines(text)))
    except InputError as error:
        raise InputError(f"{name or 'text'}: {error}") from None


def read_file(path: Path) -> Document:
    """Read the one document that a file holds."""
    return read_text(path.read_text(errors="replace"), name=path.name)


def is_turn_table(frame: pl.DataFrame) -> bool:
    """Whether the rows are the turns of one call."""
    return "speaker" in [column.lower() for column in frame.columns]


def read_turn_rows(frame: pl.DataFrame, *, name: str = "") -> Document:
    """Read a table with one row a turn."""
    return read_text("\n".join(frame[frame.columns[-1]].drop_nulls()), name=name)
