"""What was said in a document, by whom and in which part."""

import datetime
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Role = Literal["management", "analyst", "operator", "unknown"]
Section = Literal["prepared", "qa"]


def who(speaker: str | None, role: str) -> str:
    """A speaker, as people are shown one.

    >>> who("Ada Vane", "analyst"), who("Operator", "operator"), who(None, "unknown")
    ('Ada Vane (analyst)', 'Operator', 'Unknown speaker')
    """
    name = speaker or "Unknown speaker"
    return name if role in ("unknown", name.lower()) else f"{name} ({role})"


@dataclass(frozen=True, slots=True)
class Turn:
    """One speaker's uninterrupted speech: ``Document.text[start:end]``."""

    speaker: str | None
    role: Role
    section: Section
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence of a turn: ``text`` is ``Document.text[start:start + len(text)]``."""

    text: str
    start: int
    turn: Turn


@dataclass(frozen=True)
class Document:
    """A document as the model sees it. ``text`` holds only what was said; ``time`` is US Eastern."""

    text: str
    turns: tuple[Turn, ...]
    sentences: tuple[Sentence, ...]
    ticker: str | None = None
    date: datetime.date | None = None
    time: datetime.time | None = None
    graph_file: Path | None = None  # Another parser's graphs of these sentences.

    def digest(self) -> str:
        """Changes with the text, its division into sentences, the speakers or the graphs."""
        layout = repr((self.turns, [sentence.start for sentence in self.sentences]))
        graphs = self.graph_file.read_bytes() if self.graph_file else b""
        return hashlib.sha256((self.text + layout).encode(errors="replace") + graphs).hexdigest()[:32]
