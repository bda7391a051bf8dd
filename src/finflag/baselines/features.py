"""Documents as rows of numbers, with prepared remarks, answers and analysts' questions side by side."""

import re

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler

from finflag.baselines.material import Material
from finflag.documents.terms import hash_terms, hash_words
from finflag.graphs.analysis import Quantised
from finflag.graphs.document_graph import PARTS, VOICE_PARTS, part_of
from finflag.progress import track

_FEWEST_DOCUMENTS = 3
_WORD = re.compile(r"\w\w+")
_COLUMN_BITS = 24


def count_terms(text: str) -> sparse.csr_matrix:
    """One row of counts of words and word pairs."""
    words, pairs = hash_terms(hash_words(_WORD.findall(text))) >> 32 - _COLUMN_BITS
    columns, counts = np.unique(np.concatenate([words, pairs[1:]]), return_counts=True)
    return sparse.csr_matrix(
        (counts.astype(np.float32), columns.astype(np.int32), [0, len(columns)]), (1, 2**_COLUMN_BITS)
    )


def _term_counts(material: Material) -> list[sparse.csr_matrix]:
    rows: list[list[sparse.csr_matrix]] = [[] for _ in range(PARTS)]
    for example in track(material.examples, "Counting words", len(material.examples)):
        document = example.call.read()
        for part, own in enumerate(rows):
            turns = (turn for turn in document.turns if part_of(turn.role, turn.section) == part)
            own.append(count_terms(" ".join(document.text[turn.start : turn.end] for turn in turns)))
    return [sparse.vstack(own, "csr") for own in rows]


def tfidf_features(material: Material, rows: list[int], training: int) -> sparse.csr_matrix:
    """The terms and their weights come from the first ``training`` rows alone."""
    parts = []
    for counts in material.once(_term_counts):
        counts = counts[rows]
        documents = counts[:training].getnnz(axis=0)
        if documents.any():
            counts = counts[:, np.flatnonzero(documents >= min(_FEWEST_DOCUMENTS, documents.max()))]
            parts.append(
                TfidfTransformer(sublinear_tf=True).fit(counts[:training]).transform(counts, copy=False)
            )
    return sparse.hstack(parts or [sparse.csr_matrix((len(rows), 1))], format="csr", dtype=np.float32)


def _mean_vectors(material: Material) -> np.ndarray:
    """[documents, parts, width]: the mean vector of the words that FLAG reads. NaN where a part is empty."""
    graphs, means = material.graphs, []
    for name, entry in track(graphs.entries.items(), "Pooling vectors", len(graphs.entries)):
        analysis = graphs.analysis(name)
        parts = VOICE_PARTS[entry.voices].repeat(np.diff(analysis.word_starts))[
            np.unique(analysis.node_words)
        ]
        members = (parts == np.arange(PARTS)[:, None]).astype(np.float32)
        with np.errstate(invalid="ignore"):
            sums = members @ Quantised(analysis.word_vectors, analysis.word_scales).floats()
            means.append(sums / members.sum(1, keepdims=True))
    return np.stack(means)


def vector_features(material: Material, rows: list[int], training: int) -> sparse.csr_matrix:
    """Standardised by the first ``training`` rows, and scaled so that a part is as long as in TF-IDF."""
    means = material.once(_mean_vectors)[rows]
    flat = means.reshape(len(rows), -1)
    with np.errstate(invalid="ignore", divide="ignore"):
        standard = StandardScaler().fit(flat[:training]).transform(flat)
    return sparse.csr_matrix(np.nan_to_num(standard) / means.shape[2] ** 0.5)
