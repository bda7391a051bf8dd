"""What a study's methods learn from, and what one run of a method yields."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from finflag.graphs.preparation import Preparer
from finflag.graphs.stored_graphs import StoredGraphs
from finflag.training.dataset import Example, in_reading_order


@dataclass(frozen=True, kw_only=True)
class Run:
    validation: np.ndarray  # [documents, classes] probabilities
    test: np.ndarray
    chosen: dict[str, Any] = field(default_factory=dict)  # what the method itself chose on validation
    history: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0.0
    device: str = "cpu"
    weights: dict[str, np.ndarray] = field(default_factory=dict)
    combination: dict[str, Any] = field(default_factory=dict)  # with the weights, FLAG's model
    ablation: dict[str, np.ndarray] = field(default_factory=dict)  # test probabilities from some of the paths
    text_validation: np.ndarray | None = None  # without the user's numbers, if it had any


class Material:
    """Each kind of input is made once, when a method first asks for it."""

    def __init__(self, examples: list[Example], preparer: Callable[[], Preparer]) -> None:
        self.examples = in_reading_order(examples)
        self._rows = {example.call.id: row for row, example in enumerate(self.examples)}
        self._preparer = preparer
        self._made: dict[Callable[..., Any], tuple[Hashable, Any]] = {}

    def rows(self, examples: list[Example]) -> list[int]:
        return [self._rows[example.call.id] for example in examples]

    @cached_property
    def preparer(self) -> Preparer:
        return self._preparer()

    @cached_property
    def graphs(self) -> StoredGraphs:
        return StoredGraphs(self.preparer, [example.call for example in self.examples])

    def once[Made](self, make: Callable[..., Made], *arguments: Any, key: Hashable = None) -> Made:
        """``make(self, *arguments)``, remembered until it is asked for under another ``key``."""
        if make not in self._made or self._made[make][0] != key:
            self._made[make] = key, make(self, *arguments)
        return self._made[make][1]
