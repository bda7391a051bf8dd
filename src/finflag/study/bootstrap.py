"""Intervals from a bootstrap clustered by date: calls of one day share the market's move."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from finflag.training.dataset import Example
from finflag.training.metrics import group_sums, weighted_scores

SAMPLES = 2000
# With less than either, intervals come out far too narrow, and none are given.
_FEWEST_CLUSTERS, _FEWEST_OF_A_CLASS = 20, 10
_WEIGHTS_AT_ONCE = 2_000_000

Interval = tuple[float, float]


class Bootstrap:
    """Every method meets the same samples, so differences are paired. An undated document is drawn alone.

    Labels over a ``horizon`` of several trading days overlap, so calls are then drawn in periods that long.
    """

    def __init__(
        self, examples: Sequence[Example], targets: np.ndarray, folds: np.ndarray, *, horizon: int = 1
    ) -> None:
        self.examples, self.targets, self.folds, self._horizon = examples, targets, folds, horizon
        length = round(horizon * 7 / 5)
        periods = [
            str(date.toordinal() // length) if (date := example.call.date) else f"#{number}"
            for number, example in enumerate(examples)
        ]
        self._clusters = np.unique(periods, return_inverse=True)[1]
        self.clusters = int(self._clusters.max()) + 1
        self.unit = "days" if length == 1 else f"periods of {length} days"
        if not all(example.call.date for example in examples):
            self.unit += " or undated documents"

    def among(self, members: list[int]) -> Bootstrap:
        examples = [self.examples[each] for each in members]
        return Bootstrap(examples, self.targets[members], self.folds[members], horizon=self._horizon)

    @cached_property
    def lacks(self) -> list[str]:
        """Why there are no intervals, in sentences about the test set."""
        lacks = []
        if self.clusters < _FEWEST_CLUSTERS:
            lacks.append(f"It has {self.clusters} separate {self.unit}, and needs {_FEWEST_CLUSTERS}.")
        if (np.bincount(self.targets) >= _FEWEST_OF_A_CLASS).sum() < 2:
            lacks.append(f"It needs two classes with {_FEWEST_OF_A_CLASS} documents each.")
        return lacks

    def interval(self, samples: np.ndarray) -> Interval | None:
        """The middle 95%, or None with too few documents or where many samples lack the figure."""
        found = samples[np.isfinite(samples)]
        if self.lacks or len(found) < 0.9 * len(samples):
            return None
        low, high = np.percentile(found, [2.5, 97.5])
        return float(low), float(high)

    @cached_property
    def _weights(self) -> list[np.ndarray]:
        """How often each document is in each sample, in blocks that bound the memory of scoring."""
        draws = np.random.default_rng(0).multinomial(
            self.clusters, np.full(self.clusters, 1 / self.clusters), SAMPLES
        )
        blocks = -(-SAMPLES * len(self.targets) // _WEIGHTS_AT_ONCE)
        return np.array_split(draws.astype(np.uint8)[:, self._clusters], blocks)

    def scores(self, probabilities: np.ndarray) -> dict[str, np.ndarray]:
        blocks = [
            weighted_scores(self.targets, probabilities, each.astype(float), self.folds)
            for each in self._weights
        ]
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    def means(self, values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """[samples, groups], leaving out values that are NaN."""
        sums, sizes = (
            np.vstack([group_sums(block * each, groups, count) for block in self._weights])
            for each in (np.nan_to_num(values), np.isfinite(values))
        )
        with np.errstate(invalid="ignore"):
            return sums / sizes
