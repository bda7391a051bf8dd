"""Words and word pairs as numbers, so that no vocabulary of millions of strings is held."""

import zlib
from collections.abc import Iterable

import numpy as np

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def hash_words(words: Iterable[str]) -> np.ndarray:
    """Case and the shape of an apostrophe make no difference. Stores and models hold these numbers."""
    plain = (word.lower().replace("’", "'").encode(errors="replace") for word in words)
    return np.fromiter(map(zlib.crc32, plain), np.uint32)


def hash_terms(hashes: np.ndarray, starts: np.ndarray | slice = slice(1)) -> np.ndarray:
    """[2, words]: each word alone, and paired with the one before it. At ``starts`` there is none before."""
    words = hashes.astype(np.uint64)
    before = np.roll(words, 1)
    before[starts] = 1
    terms = np.stack([words, before << np.uint64(32) | words])
    return (terms * _MIXER >> np.uint64(32)).astype(np.uint32)
