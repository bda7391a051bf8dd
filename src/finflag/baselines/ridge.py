"""The linear baselines: ridge regression on TF-IDF, on mean word vectors, or on both."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from finflag.baselines.features import tfidf_features, vector_features
from finflag.baselines.majority import class_shares
from finflag.baselines.material import Material, Run
from finflag.documents.call import Call
from finflag.documents.tickers import ticker_key
from finflag.training.metrics import log_loss
from finflag.training.splits import Split

PENALTIES = 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03
VECTOR_WEIGHTS = 0.2, 0.6
EARLIER_CALLS = 4
CHOICES = PENALTIES, VECTOR_WEIGHTS, EARLIER_CALLS
_LARGE_MOVE = 0.04
_DIRECTIONS = 40


def earlier_calls(calls: Sequence[Call]) -> sparse.csr_matrix:
    """[calls, calls] weights that average each company's last few calls strictly before each one."""
    companies = defaultdict(list)
    for row, call in enumerate(calls):
        if call.ticker and call.date:
            companies[ticker_key(call.ticker)].append((call.date, row))
    weights = sparse.lil_matrix((len(calls), len(calls)), dtype=np.float32)
    for own in map(sorted, companies.values()):
        for date, row in own:
            if before := [other for day, other in own if day < date][-EARLIER_CALLS:]:
                weights[row, before] = 1 / len(before)
    return weights.tocsr()


def ridge_path(
    features: sparse.csr_matrix, mixing: sparse.csr_matrix, target: np.ndarray, penalties: Sequence[float]
) -> np.ndarray:
    """[penalties, rows] predictions from ``mixing @ centred features``; the first rows have a ``target``.

    That product is far denser than the features, so it is never formed. Every penalty is solved in one
    Krylov space, which costs no more than solving for one.
    """
    training = len(target)

    def kernel(dual: np.ndarray) -> np.ndarray:
        spread = mixing[:training].T @ dual
        spread[:training] -= spread.sum() / training
        scores = features @ (features.T @ spread.astype(features.dtype))
        return mixing @ (scores - scores[:training].mean())

    centred = target - target.mean()
    basis, images = np.zeros((0, training)), np.zeros((0, features.shape[0]))
    for _ in range(_DIRECTIONS):
        raw = direction = images[-1, :training] if len(images) else centred
        for _ in range(2):  # Once leaves rounding errors that grow.
            direction = direction - basis.T @ (basis @ direction)
        if (length := np.linalg.norm(direction)) <= 1e-5 * np.linalg.norm(raw):
            break
        basis, images = (
            np.vstack([basis, direction / length]),
            np.vstack([images, kernel(direction / length)]),
        )
    small = basis @ images[:, :training].T
    return np.stack(
        [np.linalg.solve(small + each * np.eye(len(small)), basis @ centred) @ images for each in penalties]
    )


def _targets(split: Split) -> np.ndarray:
    """[columns, documents]: the squashed size of the move where there is one, else the classes."""
    if split.label_rule:
        return np.tanh(np.array([[example.move for example in split.train]]) / _LARGE_MOVE)
    members = np.eye(len(split.classes))[split.targets(split.train)].T
    return members[1:] if len(members) == 2 else members


def _calibrated(scores: np.ndarray, split: Split) -> np.ndarray:
    """Probabilities: the training shares, tilted by the scores as far as validation bears out."""
    count, classes = len(split.validation), len(split.classes)
    scores = np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores
    scores = scores / max(scores[:count].std(), 1e-12)
    prior = np.log(class_shares(split))
    # Softened, so that a few well-separated documents do not lead to certainty.
    wanted = (count * np.eye(classes)[split.targets(split.validation)] + 1) / (count + classes)

    def loss(log_slope: float) -> float:
        return -(wanted * special.log_softmax(prior + np.exp(log_slope) * scores[:count], 1)).sum()

    return special.softmax(prior + np.exp(optimize.minimize_scalar(loss, bounds=(-5, 3)).x) * scores, 1)


Candidates = Iterator[tuple[dict[str, Any], sparse.csr_matrix]]


def _best(material: Material, split: Split, candidates: Callable[[list[int], int], Candidates]) -> Run:
    """Validation loss chooses the features, the penalty, and whether to subtract the earlier calls."""
    examples = split.examples
    training, count = len(split.train), len(split.validation)
    mixings = {False: sparse.identity(len(examples), np.float32, "csr")}
    if split.by_date and (earlier := earlier_calls([example.call for example in examples])).nnz:
        mixings[True] = mixings[False] - earlier
    runs = []
    for chosen, features in candidates(material.rows(examples), training):
        for history, mixing in mixings.items():
            paths = np.stack([ridge_path(features, mixing, each, PENALTIES) for each in _targets(split)], 2)
            for penalty, scores in zip(PENALTIES, paths, strict=True):
                found = _calibrated(scores[training:], split)
                setting = chosen | {"penalty": penalty, "earlier_calls": history}
                runs.append(Run(validation=found[:count], test=found[count:], chosen=setting))
    targets = split.targets(split.validation)
    return min(runs, key=lambda run: log_loss(targets, run.validation))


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
