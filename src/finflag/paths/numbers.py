"""The number path: a user's own columns, such as the earnings surprise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from finflag.documents.call import Call
from finflag.errors import InputError
from finflag.paths.blend import as_columns
from finflag.paths.ridge import ridge_path
from finflag.training.splits import Split

_QUANTILES = np.linspace(0, 1, 201)
_PENALTY = 3.0


def _table(calls: Sequence[Call], columns: int) -> np.ndarray:
    return np.array([call.inputs or [None] * columns for call in calls], float).reshape(len(calls), columns)


def _ranks(quantiles: np.ndarray, table: np.ndarray) -> np.ndarray:
    """From -1 to 1 among the training values, so that units and outliers do not matter. Missing is 0."""
    places = [
        np.searchsorted(own, values, "left") + np.searchsorted(own, values, "right")
        for own, values in zip(quantiles, table.T, strict=True)
    ]
    return np.where(np.isnan(table), 0, np.stack(places, 1) / len(_QUANTILES) - 1)


def check_inputs(split: Split, names: Sequence[str]) -> None:
    for part, examples in (("training", split.train), ("validation", split.validation)):
        empty = np.isnan(_table([example.call for example in examples], len(names))).all(0)
        if empty.any():
            raise InputError(
                f"--inputs: no {part} document has a number in a column {names[int(empty.argmax())]}"
            )


@dataclass(frozen=True, kw_only=True)
class NumberPath:
    quantiles: np.ndarray  # [inputs, steps]
    weights: np.ndarray  # [inputs, columns]

    def scores(self, calls: Sequence[Call]) -> np.ndarray:
        """NaN for a call that has none of the numbers."""
        table = _table(calls, len(self.weights))
        return np.where(
            np.isnan(table).all(1, keepdims=True), np.nan, _ranks(self.quantiles, table) @ self.weights
        )

    @classmethod
    def fit(cls, split: Split, names: Sequence[str]) -> NumberPath:
        table = _table([example.call for example in split.train], len(names))
        quantiles = np.nanquantile(table, _QUANTILES, axis=0).T
        ranks = _ranks(quantiles, table)
        ranks -= ranks.mean(0)
        duals = [
            ridge_path(lambda dual: ranks @ (dual @ ranks), each, [_PENALTY])[0][0]
            for each in as_columns(split.soft_targets(split.train)).T
        ]
        weights = (np.stack(duals) @ ranks).T
        return cls(quantiles=quantiles, weights=weights / max((ranks @ weights).std(), 1e-12))
