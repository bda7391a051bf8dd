"""One file, string or table of turns -> a Document."""

import re
from pathlib import Path

import polars as pl

from finflag.documents.document import Document, Sentence, Turn
from finflag.errors import InputError

TRANSCRIPT_SUFFIXES = frozenset({".txt", ".md", ".pdf", ".docx", ".html", ".htm", ".xml", ".json"})


def read_text(text: str, *, name: str = "") -> Document:
    """Read a transcript or plain prose held in a string."""
    turn = Turn(None, "unknown", "prepared", 0, len(text))
    found = re.finditer(r"\w.*?(?:[.?!](?= )|$)", text, re.MULTILINE)
    sentences = tuple(Sentence(match.group(), match.start(), turn) for match in found)
    if not sentences:
        raise InputError(f"{name or 'text'}: empty file")
    return Document(text, (turn,), sentences)


def read_file(path: Path) -> Document:
    """Read the one document that a file holds."""
    return read_text(path.read_text(errors="replace"), name=path.name)


def is_turn_table(frame: pl.DataFrame) -> bool:
    """Whether the rows are the turns of one call."""
    return "speaker" in [column.lower() for column in frame.columns]


def read_turn_rows(frame: pl.DataFrame, *, name: str = "") -> Document:
    """Read a table with one row a turn."""
    return read_text("\n".join(frame[frame.columns[-1]].drop_nulls()), name=name)
