"""The one way that every method is scored."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

_DOCUMENTS_A_BIN = 50
_MOST_BINS = 10
_ROUNDING = 1e-5  # A constant network's probabilities spread this far at most, from sums in 32 bits.


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """Precision, recall, F1 and AUC are means over the classes. AUC is None where only one class occurs."""

    documents: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    auc: float | None
    mcc: float
    brier: float
    log_loss: float
    calibration_error: float
    collapsed: bool  # Every document of a fold got the same class, in all folds.


def _ratio(above: np.ndarray, below: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    return np.divide(above, below, out=np.full(np.shape(above), otherwise), where=below > 0)


def group_sums(weights: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """[samples, documents] weights added up by each document's group: [samples, count]."""
    members = sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)), (len(groups), count))
    return weights @ members


def _members(folds: np.ndarray | None) -> list[np.ndarray | slice]:
    return [slice(None)] if folds is None else [folds == each for each in np.unique(folds)]


def _levels(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each score's rank among the distinct ones, and how many share each rank.

    Scores that differ only by rounding are tied, or a constant model would get an AUC from noise.
    """
    varies = np.ptp(scores) > _ROUNDING
    return np.unique(scores.round(7) * varies, return_inverse=True, return_counts=True)[1:]


def _area(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray, folds: np.ndarray | None
) -> np.ndarray:
    """The chance that a positive outranks a negative of the same fold, a tie counting half."""
    wins, pairs = np.zeros((2, len(weights)))
    for own in _members(folds):
        ranks, sizes = _levels(scores[own])
        sides = (weights[:, own] * side[own] for side in (positive, ~positive))
        positives, negatives = (group_sums(side, ranks, len(sizes)) for side in sides)
        wins += (positives * (negatives.cumsum(1) - negatives / 2)).sum(1)
        pairs += positives.sum(1) * negatives.sum(1)
    return _ratio(wins, pairs, np.nan)


def percentiles(scores: np.ndarray, folds: np.ndarray | None = None) -> np.ndarray:
    """Each score's place in its fold, between 0 and 1. Equal scores share one."""
    places = np.empty(len(scores))
    for own in _members(folds):
        ranks, sizes = _levels(scores[own])
        places[own] = (sizes.cumsum() - sizes / 2)[ranks] / len(ranks)
    return places


def _losses(targets: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(probabilities[np.arange(len(targets)), targets], 1e-30))


def log_loss(targets: np.ndarray, probabilities: np.ndarray) -> float:
    return float(_losses(targets, probabilities).mean())


def weighted_scores(
    targets: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, folds: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Each measure for each row of [samples, documents] weights. An AUC that does not exist is NaN."""
    classes, total = probabilities.shape[1], weights.sum(1)
    confusion = group_sums(weights, targets * classes + probabilities.argmax(1), classes**2)
    confusion = confusion.reshape(-1, classes, classes)
    right, actual, predicted = confusion.diagonal(0, 1, 2), confusion.sum(2), confusion.sum(1)

    def macro(above: np.ndarray, below: np.ndarray) -> np.ndarray:
        return _ratio(above, below).sum(1) / (actual + predicted > 0).sum(1)

    # With two classes both areas are the same.
    ranked = [1] if classes == 2 else range(classes)
    areas = np.stack([_area(targets == each, probabilities[:, each], weights, folds) for each in ranked])
    spread = (total**2 - (actual**2).sum(1)) * (total**2 - (predicted**2).sum(1))
    return {
        "accuracy": right.sum(1) / total,
        "precision": macro(right, predicted),
        "recall": macro(right, actual),
        "f1": macro(2 * right, actual + predicted),
        "auc": _ratio(np.nansum(areas, 0), np.isfinite(areas).sum(0), np.nan),
        "mcc": _ratio(right.sum(1) * total - (actual * predicted).sum(1), np.sqrt(spread)),
        "brier": weights @ ((probabilities - np.eye(classes)[targets]) ** 2).sum(1) / 2 / total,
        "log_loss": weights @ _losses(targets, probabilities) / total,
    }


def quantile_groups(scores: np.ndarray, count: int, folds: np.ndarray | None = None) -> np.ndarray:
    """Each score's group among ``count`` of equal size, lowest first."""
    return (percentiles(scores, folds) * count).astype(int)


class Bin(NamedTuple):
    documents: int
    predicted: float
    observed: float


def calibration(targets: np.ndarray, probabilities: np.ndarray) -> list[Bin]:
    """The probability against the frequency: of the second class, or with more, of the predicted one."""
    chosen = np.ones_like(targets) if probabilities.shape[1] == 2 else probabilities.argmax(1)
    stated = probabilities[np.arange(len(targets)), chosen]
    groups = quantile_groups(stated, min(max(len(targets) // _DOCUMENTS_A_BIN, 2), _MOST_BINS))
    return [
        Bin(int(members.sum()), float(stated[members].mean()), float((targets == chosen)[members].mean()))
        for members in (groups == group for group in np.unique(groups))
    ]


def score(targets: np.ndarray, probabilities: np.ndarray, folds: np.ndarray | None = None) -> Metrics:
    """Score [documents, classes] probabilities against class numbers.

    ``folds`` says which model scored each document. Documents are ranked only within one, since two
    models' scores differ by their base rates, whatever the text says.
    """
    predicted = probabilities.argmax(1)
    weights = np.ones((1, len(targets)))
    found = {
        name: float(each[0]) for name, each in weighted_scores(targets, probabilities, weights, folds).items()
    }
    gaps = [
        each.documents * abs(each.predicted - each.observed) for each in calibration(targets, probabilities)
    ]
    area = found.pop("auc")
    return Metrics(
        documents=len(targets),
        auc=None if np.isnan(area) else area,
        calibration_error=sum(gaps) / len(targets),
        collapsed=len(targets) > 1 and all(len(np.unique(predicted[own])) == 1 for own in _members(folds)),
        **found,
    )
