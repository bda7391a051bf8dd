"""Every method's figures on the test documents, with intervals."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import roc_curve

from finflag.study.bootstrap import Bootstrap
from finflag.training.dataset import Example
from finflag.training.metrics import calibration, percentiles, quantile_groups, score

QUINTILES = 5
_ROC_POINTS = 101

Found = Mapping[str, np.ndarray]  # [documents, classes] probabilities, by method
Figures = dict[str, dict[str, Any]]


def compare(bootstrap: Bootstrap, found: Found, reference: str) -> Figures:
    """Metrics with intervals, and paired differences: ``reference`` over each, and each over the majority."""
    metrics = {name: vars(score(bootstrap.targets, each, bootstrap.folds)) for name, each in found.items()}
    samples = {name: bootstrap.scores(each) for name, each in found.items()}

    def gain(name: str, other: str) -> dict[str, Any] | None:
        if name == other or not {name, other} <= found.keys():
            return None
        return {
            measure: {
                "difference": metrics[name][measure] - metrics[other][measure],
                "interval": bootstrap.interval(each - samples[other][measure]),
            }
            for measure, each in samples[name].items()
            if metrics[name][measure] is not None
        }

    return {
        name: metrics[name]
        | {
            "intervals": {measure: bootstrap.interval(each) for measure, each in samples[name].items()},
            "reference_minus_this": gain(reference, name),
            "this_minus_majority": gain(name, "majority"),
        }
        for name in found
    }


def compare_groups(
    bootstrap: Bootstrap, found: Found, reference: str, group: Callable[[Example], Any]
) -> dict[str, Figures]:
    groups = np.array([str(group(example) or "") for example in bootstrap.examples])
    figures = {}
    for name in filter(None, np.unique(groups).tolist()):
        members = np.flatnonzero(groups == name).tolist()
        own = {method: each[members] for method, each in found.items()}
        figures[name] = compare(bootstrap.among(members), own, reference)
    return figures


def curves(targets: np.ndarray, probabilities: np.ndarray, folds: np.ndarray) -> dict[str, Any]:
    """``roc`` is the true positive rate at even steps of the false one: with more classes, their mean."""
    present = np.unique(targets)
    ranked = [] if len(present) < 2 else [1] if probabilities.shape[1] == 2 else present
    steps = np.linspace(0, 1, _ROC_POINTS)
    rates = [
        np.interp(steps, *roc_curve(targets == each, percentiles(probabilities[:, each], folds))[:2])
        for each in ranked
    ]
    return {
        "calibration": [each._asdict() for each in calibration(targets, probabilities)],
        "roc": np.mean(rates, 0).round(4).tolist() if rates else [],
    }


def quintiles(bootstrap: Bootstrap, up: np.ndarray, returns: pl.DataFrame) -> dict[str, Any] | None:
    """The mean of each column of ``returns`` in each fifth by score. None where ties leave a fifth empty."""
    groups = quantile_groups(up, QUINTILES, bootstrap.folds)
    if len(np.unique(groups)) < QUINTILES:
        return None
    figures: dict[str, Any] = {"documents": np.bincount(groups).tolist()}
    for column in returns:
        means = [column.filter(groups == group).mean() for group in range(QUINTILES)]
        samples = bootstrap.means(column.to_numpy(), groups, QUINTILES)
        figures[column.name] = {
            "means": means,
            "intervals": [bootstrap.interval(each) for each in samples.T],
            "top_minus_bottom": None if None in means else means[-1] - means[0],  # type: ignore[operator]
            "top_minus_bottom_interval": bootstrap.interval(samples[:, -1] - samples[:, 0]),
        }
    return figures
