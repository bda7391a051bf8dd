"""One file, string or table of turns -> a Document."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from finflag.documents import formats, records
from finflag.documents.assembly import assemble
from finflag.documents.columns import listing, usual_column
from finflag.documents.document import Document
from finflag.documents.header import Identity, read_file_name, read_header
from finflag.documents.limits import check_size
from finflag.documents.structured import KIND_FIELDS, SPEAKER_FIELDS, TEXT_FIELDS, read_records
from finflag.documents.tables import FAULT, reading
from finflag.documents.transcript import Transcript, parse_text
from finflag.errors import InputError

_TEXT_FORMATS: dict[str, Callable[[bytes], str]] = {
    ".txt": formats.plain_text,
    ".md": formats.plain_text,
    ".markdown": formats.plain_text,
    ".pdf": formats.pdf_text,
    ".docx": formats.docx_text,
    ".html": formats.html_text,
    ".htm": formats.html_text,
}
_RECORD_FORMATS = {".json": records.from_json, ".xml": records.from_xml}

TRANSCRIPT_SUFFIXES = frozenset({*_TEXT_FORMATS, *_RECORD_FORMATS})


def read_text(text: str, *, name: str = "") -> Document:
    """Read a transcript or plain prose. ``name`` is what error messages call it."""
    with _naming(name or "text"):
        return assemble(*_read_string(text))


def read_file(path: Path) -> Document:
    """Read the one document in a file. What its content does not say of the call comes from its name."""
    suffix = path.suffix.lower()
    with reading(path):
        _check_file(path, suffix)
        if suffix in _RECORD_FORMATS:
            transcript, identity = read_records(
                _RECORD_FORMATS[suffix](formats.plain_text(path.read_bytes()))
            )
        else:
            transcript, identity = _read_string(_TEXT_FORMATS[suffix](path.read_bytes()))
        return assemble(transcript, identity.completed_by(read_file_name(path.stem)))


def is_turn_table(frame: pl.DataFrame) -> bool:
    """Whether each row is a turn or a sentence: there is a column of speakers and one of text."""
    if not usual_column(frame.columns, TEXT_FIELDS):
        return False
    # A column with a vaguer name holds speakers if the operator keeps turning up in it.
    vague = usual_column(frame.columns, ("name", "speakertype", "speakerrole"))
    operators = sum(str(cell).lower() == "operator" for cell in frame[vague]) if vague else 0
    return usual_column(frame.columns, SPEAKER_FIELDS) is not None or operators > 1


def read_turn_rows(frame: pl.DataFrame, *, name: str = "") -> Document:
    """Read one call from a table with a row for each turn or sentence, in order."""
    with _naming(name or "table"):
        return assemble(*_read_rows(frame))


def _check_file(path: Path, suffix: str) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("not a file that can be read")
    if suffix not in TRANSCRIPT_SUFFIXES:
        raise InputError(f"not a kind of file that finflag reads ({' '.join(sorted(TRANSCRIPT_SUFFIXES))})")
    if size == 0:
        raise InputError("empty file")
    check_size(size)


def _read_string(text: str) -> tuple[Transcript, Identity]:
    transcript = parse_text(text)
    return transcript, read_header(transcript.header)


def _read_rows(frame: pl.DataFrame) -> tuple[Transcript, Identity]:
    if not usual_column(frame.columns, TEXT_FIELDS):
        raise InputError(f"no column of text; the columns are {listing(frame.columns)}")
    if frame.height > 1 and not usual_column(
        frame.columns, (*SPEAKER_FIELDS, *KIND_FIELDS, "name", "speakerid")
    ):
        raise InputError("a table with no column of speakers holds several documents, not one call")
    if FAULT in frame.columns and frame[FAULT].is_not_null().any():
        raise InputError(f"a row is damaged: {frame[FAULT].drop_nulls()[0]}")
    return read_records(records.from_value("", {"rows": frame.to_dicts()}))


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
