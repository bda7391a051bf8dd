"""Find the same call twice, in one pass and without keeping any text."""

import datetime
import hashlib
import re
import unicodedata
import zlib
from typing import NamedTuple

import numpy as np

from finflag.documents.call import Call
from finflag.documents.document import Document
from finflag.documents.tickers import ticker_key

_PHRASE_WORDS = 5
_SLOTS = 255  # The most that can be counted in one byte, which makes comparing several times faster.
_FEWEST_WORDS = 50

# Shares of phrases in common. Filings repeat last year's wording far more than speakers do.
_SAME_CALL = 0.45
_SAME_DOCUMENT = 0.9
_ONE_OCCASION = datetime.timedelta(days=14)


class Signature(NamedTuple):
    """What is compared of a document."""

    digest: bytes
    sketch: np.ndarray | None
    is_spoken: bool

    @classmethod
    def of(cls, document: Document) -> Signature:
        words = re.findall(r"\w+", unicodedata.normalize("NFKC", document.text).casefold())
        return cls(
            hashlib.blake2b(" ".join(words).encode(), digest_size=16).digest(),
            _sketch(words) if len(words) >= _FEWEST_WORDS else None,
            any(turn.role in ("analyst", "operator") or turn.section == "qa" for turn in document.turns),
        )


class DuplicateFinder:
    """Remembers each call it is shown, in well under a kilobyte."""

    def __init__(self) -> None:
        self._by_day: dict[tuple[str, datetime.date], str] = {}
        self._by_words: dict[bytes, str] = {}
        self._sketched: list[Call] = []
        self._sketches = np.zeros((_SLOTS, 1024), dtype=np.uint8)

    def original(self, call: Call, signature: Signature, *, own_label: bool = False) -> str | None:
        """The id of the earlier call that this one repeats, or None if it is new."""
        digest, sketch, is_spoken = signature
        # A company holds one call a day, but may file several documents, which come with their own labels.
        is_call = is_spoken or not own_label
        day = (ticker_key(call.ticker), call.date) if is_call and call.ticker and call.date else None

        twin = (self._by_day.get(day) if day else None) or self._by_words.get(digest)
        if twin is None and sketch is not None:
            twin = self._nearest(call, sketch, _SAME_CALL if is_spoken else _SAME_DOCUMENT)
        if twin is not None:
            return twin

        self._by_words[digest] = call.id
        if day:
            self._by_day[day] = call.id
        if sketch is not None:
            self._remember(call, sketch)
        return None

    def _nearest(self, call: Call, sketch: np.ndarray, least: float) -> str | None:
        if not self._sketched:
            return None
        equal = self._sketches[:, : len(self._sketched)] == sketch[:, None]
        shared = equal.view(np.uint8).sum(axis=0, dtype=np.uint8)
        for index in np.flatnonzero(shared >= least * _SLOTS):
            other = self._sketched[index]
            if shared[index] >= _SAME_DOCUMENT * _SLOTS or not _stated_apart(call, other):
                return other.id
        return None

    def _remember(self, call: Call, sketch: np.ndarray) -> None:
        if len(self._sketched) == self._sketches.shape[1]:
            self._sketches = np.hstack([self._sketches, np.zeros_like(self._sketches)])
        self._sketches[:, len(self._sketched)] = sketch
        self._sketched.append(call)


def _stated_apart(first: Call, second: Call) -> bool:
    """Of two companies or two quarters, which a script read out each time can make much alike."""
    if first.ticker and second.ticker and ticker_key(first.ticker) != ticker_key(second.ticker):
        return True
    return bool(first.date and second.date and abs(first.date - second.date) > _ONE_OCCASION)


def _sketch(words: list[str]) -> np.ndarray:
    """A one-permutation MinHash: two sketches agree in about the share of phrases that two texts share."""
    codes = np.fromiter(map(zlib.crc32, map(str.encode, words)), dtype=np.uint64, count=len(words))
    count = len(words) - _PHRASE_WORDS + 1
    phrases = np.zeros(count, dtype=np.uint64)
    for offset in range(_PHRASE_WORDS):
        phrases = (phrases ^ codes[offset : offset + count]) * np.uint64(0x9E3779B97F4A7C15)
        phrases ^= phrases >> np.uint64(29)
    phrases.sort()
    # Each slot takes the first phrase at or after its own point on the circle, so none is ever empty.
    points = np.arange(_SLOTS, dtype=np.uint64) * np.uint64(2**64 // _SLOTS)
    return phrases[np.searchsorted(phrases, points) % count].astype(np.uint8)
