"""Intervals from a bootstrap clustered by date: calls of one day share the market's move."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from finflag.training.dataset import Example
from finflag.training.metrics import group_sums, weighted_scores

SAMPLES = 2000
_WEIGHTS_AT_ONCE = 2_000_000

Interval = tuple[float, float]


def interval(samples: np.ndarray) -> Interval | None:
    """The middle 95%, or None where the figure is missing from many samples."""
    found = samples[np.isfinite(samples)]
    if len(found) < 0.9 * len(samples):
        return None
    low, high = np.percentile(found, [2.5, 97.5])
    return float(low), float(high)


class Bootstrap:
    """Every method meets the same samples, so differences are paired. An undated document is drawn alone."""

    def __init__(
        self, examples: Sequence[Example], targets: np.ndarray, folds: np.ndarray | None = None
    ) -> None:
        self.targets, self.folds = targets, folds
        days = [str(example.call.date or f"#{number}") for number, example in enumerate(examples)]
        self._clusters = np.unique(days, return_inverse=True)[1]
        self.clusters = int(self._clusters.max()) + 1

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
