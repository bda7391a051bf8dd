"""Scores weighed into calibrated probabilities.

A score is [documents, columns]: one column for two classes, the second's log-odds; else a column a class.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from finflag.training.splits import Split

Scores = Mapping[str, np.ndarray]  # by path; NaN for a document to which the path does not apply


def as_columns(logits: np.ndarray) -> np.ndarray:
    return (
        logits[..., 1:] - logits[..., :1]
        if logits.shape[-1] == 2
        else logits - logits.mean(-1, keepdims=True)
    )


def as_logits(columns: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros_like(columns), columns], -1) if columns.shape[-1] == 1 else columns


def covered(scores: Scores) -> np.ndarray:
    """Which documents have every one of the scores."""
    return np.isfinite(np.hstack(list(scores.values()))).all(1)


@dataclass(frozen=True)
class Blend:
    weights: dict[str, float]
    bias: list[float]

    def logits(self, scores: Scores) -> np.ndarray:
        return as_logits(
            np.array(self.bias) + sum(each * scores[name] for name, each in self.weights.items())
        )

    def probabilities(self, scores: Scores) -> np.ndarray:
        return special.softmax(self.logits(scores), 1)


class Prior(NamedTuple):
    """What a weight is believed to be. It decides only where validation documents are few."""

    mean: float = 0.5
    spread: float = 1.5
    least: float | None = 0.005  # Above zero, so that documents are ranked even where nothing was learnt.


def _near(weight: float, usual: Prior) -> Prior:
    return usual._replace(mean=weight, spread=0.05 + 0.3 * abs(weight))


def _importance(split: Split, targets: np.ndarray) -> np.ndarray:
    """Weighs the classes to their shares over training too, as one period's share is mostly its market's.

    Documents of a single class say nothing of how to tell the classes apart.
    """
    shares = split.shares(split.train + split.validation)
    return (shares * len(targets))[targets] / np.bincount(targets)[targets] * (len(np.unique(targets)) > 1)


def without_drift(held_out: np.ndarray, split: Split) -> np.ndarray:
    """Validation scores, centred as they will be once their path has learnt from that period too."""
    return held_out - _importance(split, split.targets(split.validation)) @ held_out / len(held_out)


def fit_blend(
    scores: Scores, split: Split, *, priors: Mapping[str, Prior] | None = None, start: Blend | None = None
) -> Blend:
    """Logistic regression on the validation documents' ``scores``, staying near ``start`` if given."""
    known = covered(scores)
    inputs = np.stack([each[known] for each in scores.values()], 2)
    shares = split.shares(split.train + split.validation)
    targets = split.targets(split.validation)[known]
    importance = _importance(split, targets)
    wanted, paths = np.eye(len(shares))[targets], len(scores)

    usual = {name: (priors or {}).get(name, Prior()) for name in scores}
    if start:
        beliefs = [
            _near(start.weights[name], each) if name in start.weights else each._replace(mean=0, spread=0.5)
            for name, each in usual.items()
        ] + [Prior(each, 0.3, None) for each in start.bias]
    else:
        beliefs = [*usual.values(), *(Prior(each, 1.5, None) for each in as_columns(np.log(shares)))]
    means, spreads = np.array([each[:2] for each in beliefs]).T

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(as_logits(inputs @ values[:paths] + values[paths:]), 1)
        errors = (importance[:, None] * (np.exp(logs) - wanted))[:, -inputs.shape[1] :]
        doubts = (values - means) / spreads
        slope = np.concatenate([np.einsum("dc,dcp->p", errors, inputs), errors.sum(0)]) + doubts / spreads
        return doubts @ doubts / 2 - importance @ (wanted * logs).sum(1), slope

    bounds = [(each.least, None) for each in beliefs]
    found = optimize.minimize(loss, means, jac=True, bounds=bounds, tol=1e-12).x.tolist()
    return Blend(dict(zip(scores, found, strict=False)), found[paths:])
