"""The linear baselines: ridge regression on TF-IDF, on mean word vectors, or on both."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from finflag.baselines.features import tfidf_features, vector_features
from finflag.baselines.material import Material, Run
from finflag.paths.blend import as_columns, fit_blend, without_drift
from finflag.paths.history import Memory
from finflag.paths.ridge import PENALTIES, ridge_path
from finflag.training.metrics import log_loss
from finflag.training.splits import Split

VECTOR_WEIGHTS = 0.2, 0.6
LAST_FOUR = Memory(calls=4, fading=1, reserve=0)
CHOICES = PENALTIES, VECTOR_WEIGHTS, LAST_FOUR
_LARGE_MOVE = 0.04


def mixed_ridge(
    features: sparse.csr_matrix, mixing: sparse.csr_matrix, target: np.ndarray, penalties: Sequence[float]
) -> np.ndarray:
    """[penalties, rows] predictions from ``mixing @ centred features``; the first rows have a ``target``.

    That product is far denser than the features, so it is never formed.
    """
    training = len(target)

    def kernel(dual: np.ndarray) -> np.ndarray:
        spread = mixing[:training].T @ dual
        spread[:training] -= spread.sum() / training
        scores = features @ (features.T @ spread.astype(features.dtype))
        return mixing @ (scores - scores[:training].mean())

    return ridge_path(kernel, target, penalties)[1]


def _targets(split: Split) -> np.ndarray:
    """[documents before the test, columns]: the squashed size of the move, or without one the classes."""
    examples = split.train + split.validation
    if split.label_rule:
        return np.tanh(np.array([[example.move] for example in examples]) / _LARGE_MOVE)
    return as_columns(split.soft_targets(examples))


def _scores(
    features: sparse.csr_matrix, mixing: sparse.csr_matrix, targets: np.ndarray, penalties: Sequence[float]
) -> np.ndarray:
    """[penalties, rows, columns], scaled so that the fitted rows have spread 1."""
    found = np.stack([mixed_ridge(features, mixing, each, penalties) for each in targets.T], 2)
    return found / found[:, : len(targets)].std(1, keepdims=True).clip(min=1e-12)


Candidates = Iterator[tuple[dict[str, Any], sparse.csr_matrix]]


def _best(material: Material, split: Split, candidates: Callable[[list[int], int], Candidates]) -> Run:
    """Validation loss chooses the features, the penalty, and whether to subtract the earlier calls.

    Then, as for FLAG's word path, the validation documents are learnt from too.
    """
    calls, targets = [example.call for example in split.examples], _targets(split)
    validation = slice(len(split.train), len(targets))
    mixings = {False: sparse.identity(len(calls), np.float32, "csr")}
    if split.by_date and (earlier := LAST_FOUR.weights(calls, calls)).nnz:
        mixings[True] = mixings[False] - earlier
    least = np.inf
    for chosen, features in candidates(material.rows(split.examples), len(split.train)):
        for history, mixing in mixings.items():
            tried = _scores(features, mixing, targets[: len(split.train)], PENALTIES)[:, validation]
            for penalty, held_out in zip(PENALTIES, tried, strict=True):
                scores = without_drift(held_out, split)
                blend = fit_blend({"ridge": scores}, split)
                loss = log_loss(split.targets(split.validation), blend.probabilities({"ridge": scores}))
                if loss < least:
                    setting = chosen | {"penalty": penalty, "earlier_calls": history}
                    least, best = loss, (setting, features, mixing, penalty, blend, scores)
    setting, features, mixing, penalty, blend, held_out = best
    (final,) = _scores(features, mixing, targets, [penalty])
    test = final[len(targets) :]
    return Run(
        validation=blend.probabilities({"ridge": held_out}),
        test=blend.probabilities({"ridge": test}),
        chosen=setting,
    )


def tfidf(material: Material, split: Split) -> Run:
    return _best(material, split, lambda *rows: iter([({}, tfidf_features(material, *rows))]))


def vectors(material: Material, split: Split) -> Run:
    return _best(material, split, lambda *rows: iter([({}, vector_features(material, *rows))]))


def vectors_and_tfidf(material: Material, split: Split) -> Run:
    def candidates(rows: list[int], training: int) -> Candidates:
        words, means = tfidf_features(material, rows, training), vector_features(material, rows, training)
        for weight in VECTOR_WEIGHTS:
            yield {"vector_weight": weight}, sparse.hstack([words, weight * means], format="csr")

    return _best(material, split, candidates)
