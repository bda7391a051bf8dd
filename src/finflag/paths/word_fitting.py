"""Fitting the word path: ridge regression that is lenient to the terms that go with the target."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy import sparse

from finflag.files import writing
from finflag.graphs.document_graph import PARTS
from finflag.graphs.stored_graphs import StoredGraphs
from finflag.paths.blend import as_columns, without_drift
from finflag.paths.ridge import PENALTIES, ridge_path
from finflag.paths.words import Counts, WordPath, terms_of
from finflag.progress import track
from finflag.training.dataset import Example
from finflag.training.splits import Split

_DOCUMENTS_FOR_VOCABULARY = 1000
_LEAST_SHARE = 0.005
_ROWS_A_BLOCK = 256
_DIRECTIONS = 16


def _vocabulary(graphs: StoredGraphs, examples: Sequence[Example]) -> np.ndarray:
    sample = examples[:: -(-len(examples) // _DOCUMENTS_FOR_VOCABULARY)]
    found = [np.unique_counts(terms_of(graphs.analysis(each.call.id))).values for each in sample]
    terms, documents = np.unique(np.concatenate(found), return_counts=True)
    return terms[documents >= min(max(2, _LEAST_SHARE * len(sample)), int(documents.max()))]


class _Table(NamedTuple):
    """[documents, features], in blocks that are mapped from a file, so that memory stays flat."""

    blocks: list[sparse.csr_array]

    def times(self, weights: np.ndarray) -> np.ndarray:
        weights = weights.astype(np.float32)
        return np.concatenate([block @ weights for block in self.blocks]).astype(float)

    def summed(self, rows: np.ndarray, *, squares: bool = False) -> np.ndarray:
        """The first rows added up, with these weights."""
        total = np.zeros(self.blocks[0].shape[1], np.float32)
        for block, start in zip(self.blocks, range(0, len(rows), _ROWS_A_BLOCK), strict=False):
            own = rows[start : start + _ROWS_A_BLOCK].astype(np.float32)
            total += np.pad(own, (0, block.shape[0] - len(own))) @ (block.power(2) if squares else block)
        return total.astype(float)


@contextmanager
def _table(graphs: StoredGraphs, examples: Sequence[Example], vocabulary: np.ndarray) -> Iterator[_Table]:
    folder, sizes = graphs.preparer.store.folder, [0]
    with (
        writing(folder),
        tempfile.TemporaryFile(dir=folder) as one,
        tempfile.TemporaryFile(dir=folder) as other,
    ):
        for example in track(examples, "Counting words", len(examples)):
            name = example.call.id
            counts = Counts.of(vocabulary, graphs.analysis(name), graphs.entries[name].voices)
            one.write(counts.values.data)
            other.write(counts.features.data)
            sizes.append(len(counts.values))
        for file in (one, other):
            file.write(bytes(4))  # An empty file cannot be mapped.
            file.flush()
        ends, blocks = np.cumsum(sizes), []
        for start in range(0, len(examples), _ROWS_A_BLOCK):
            own = ends[start : start + _ROWS_A_BLOCK + 1]
            values, features = (
                np.memmap(file, kind, "r", 4 * int(own[0]), (int(own[-1] - own[0]),))
                for file, kind in ((one, np.float32), (other, np.int32))
            )
            shape = len(own) - 1, PARTS * len(vocabulary)
            blocks.append(sparse.csr_array((values, features, (own - own[0]).astype(np.int32)), shape))
        yield _Table(blocks)


def _lenience(moments: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Each weight's variance beforehand: larger as the term goes with the target, and as it is rarer."""
    if not (varying := variances > 1e-5).any():
        return np.zeros_like(variances)
    spreads = np.sqrt(variances.clip(min=1e-5))
    found = (
        varying * np.abs(moments / spreads) ** 1.5 / np.sqrt(variances + 10 * np.median(variances[varying]))
    )
    return found / max(found @ variances, 1e-30)


class _Regression:
    """One column of the target, on the table's first rows. A weight is its part's own plus a shared one."""

    def __init__(self, table: _Table, target: np.ndarray) -> None:
        self.table, self.target = table, target
        even = np.full(len(target), 1 / len(target))
        self.means = table.summed(even).reshape(PARTS, -1)
        variances = (table.summed(even, squares=True).reshape(PARTS, -1) - self.means**2).clip(min=0)
        moments = table.summed(target - target.mean()).reshape(PARTS, -1)
        self.own = 0.75 * np.stack(list(map(_lenience, moments, variances, strict=True)))
        self.shared = 0.75 * _lenience(moments.sum(0), variances.sum(0))
        self.usual = self.means / self.means.sum(1, keepdims=True).clip(min=1e-30)

    def weights(self, dual: np.ndarray) -> np.ndarray:
        """Held to those under which each part's usual mix of terms scores zero."""
        sums = self.table.summed(dual).reshape(PARTS, -1)
        sums -= self.usual * sums.sum(1, keepdims=True)
        weights = self.own * sums + self.shared * sums.sum(0)
        return (weights - (weights * self.usual).sum(1, keepdims=True)).ravel()

    def solve(self, penalties: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        """Dual weights and scores for each penalty, scaled so that the fitted rows' scores have spread 1."""
        duals, scores = ridge_path(
            lambda dual: self.table.times(self.weights(dual)), self.target, penalties, _DIRECTIONS
        )
        spreads = scores[:, : len(self.target)].std(1, keepdims=True).clip(min=1e-12)
        return duals / spreads, scores / spreads


class FittedWords(NamedTuple):
    path: WordPath
    held_out: np.ndarray  # [examples, columns], from a fit on the training documents alone
    scores: np.ndarray  # [examples, columns], from ``path``


def fit_words(graphs: StoredGraphs, split: Split) -> FittedWords:
    """Validation chooses the penalty, and is then learnt from too, as it is the newest that there is."""
    vocabulary = _vocabulary(graphs, split.train)
    targets = as_columns(split.soft_targets(split.train + split.validation))
    training, validation = len(split.train), slice(len(split.train), len(targets))
    with _table(graphs, split.examples, vocabulary) as table:
        tried = np.stack([_Regression(table, each[:training]).solve(PENALTIES)[1] for each in targets.T], 2)
        centred = tried[:, validation] - tried[:, validation].mean(1, keepdims=True)
        fits = (centred * targets[validation]).sum((1, 2)) / np.linalg.norm(centred, axis=(1, 2)).clip(
            min=1e-9
        )
        best = int(fits.round(6).argmax())
        regressions = (_Regression(table, each) for each in targets.T)
        weights = np.stack([each.weights(each.solve([PENALTIES[best]])[0][0]) for each in regressions], 1)
        scores = table.times(weights)
    tried[best, validation] = without_drift(tried[best, validation], split)
    return FittedWords(
        WordPath(vocabulary=vocabulary, weights=weights.astype(np.float32)), tried[best], scores
    )
