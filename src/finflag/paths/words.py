"""The word path: a weight for each word and word pair, in each part of a call."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from finflag.documents.terms import hash_terms
from finflag.graphs.analysis import Analysis
from finflag.graphs.document_graph import PARTS, VOICE_PARTS


def terms_of(analysis: Analysis) -> np.ndarray:
    return hash_terms(analysis.word_hashes, analysis.word_starts[:-1])


class Counts(NamedTuple):
    """A document's known terms. A feature is a term in a part: ``part * terms + term``."""

    features: np.ndarray
    values: np.ndarray  # log(1 + count)
    places: np.ndarray  # [occurrences], into the flattened result of ``terms_of``
    which: np.ndarray  # [occurrences], into ``features``

    @classmethod
    def of(cls, vocabulary: np.ndarray, analysis: Analysis, voices: np.ndarray) -> Counts:
        terms, back = np.unique(terms_of(analysis).ravel(), return_inverse=True)
        rows = np.searchsorted(vocabulary, terms).clip(max=len(vocabulary) - 1)
        parts = np.tile(VOICE_PARTS[voices].repeat(np.diff(analysis.word_starts)), 2)
        places = np.flatnonzero((vocabulary[rows] == terms)[back] & (parts < PARTS))
        features, which, counts = np.unique(
            (parts * len(vocabulary) + rows[back])[places], return_inverse=True, return_counts=True
        )
        return cls(features.astype(np.int32), np.log1p(counts, dtype=np.float32), places, which)


@dataclass(frozen=True, kw_only=True)
class WordPath:
    """``score = sum over features of weight * log(1 + count)``

    Ordinary text weighs nothing in any part, so a call that is short or has no questions is not pushed.
    """

    vocabulary: np.ndarray  # [terms], sorted
    weights: np.ndarray  # [parts * terms, columns]

    def score(self, analysis: Analysis, voices: np.ndarray) -> np.ndarray:
        counts = Counts.of(self.vocabulary, analysis, voices)
        return counts.values.astype(float) @ self.weights[counts.features]

    def shares(self, analysis: Analysis, voices: np.ndarray) -> np.ndarray:
        """[words, columns], which add up to the score. A pair's two words get half each."""
        counts = Counts.of(self.vocabulary, analysis, voices)
        each = self.weights[counts.features] * (counts.values / np.bincount(counts.which))[:, None]
        found = np.zeros((2 * len(analysis.word_hashes), self.weights.shape[1]))
        found[counts.places] = each[counts.which]
        words, pairs = np.split(found, 2)
        handed_back = pairs / 2
        handed_back[analysis.word_starts[:-1]] = 0
        return words + pairs - handed_back + np.roll(handed_back, -1, 0)
