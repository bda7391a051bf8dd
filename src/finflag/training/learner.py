"""A network with the way that it reads examples, trained on a split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from finflag.graphs.document_graph import DocumentGraph
from finflag.graphs.stored_graphs import StoredGraphs
from finflag.networks.flag import Architecture, FlagNetwork
from finflag.training.dataset import Example
from finflag.training.loop import Fitted, Labelled, Schedule, all_probabilities, fit
from finflag.training.splits import Split

_DOCUMENTS_TO_ADAPT_ON = 16
_GRAPHS_A_PASS = 4  # More take more memory, and a CPU is no faster for them.


@dataclass(frozen=True, kw_only=True)
class Learner[Network: nn.Module]:
    split: Split
    build: Callable[[], Network]
    load: Callable[[Sequence[Example]], Any]
    most_a_pass: int | None = None

    def labelled(self, examples: Sequence[Example]) -> Labelled:
        return Labelled(
            lambda positions: self.load([examples[position] for position in positions]),
            self.split.targets(examples),
            self.most_a_pass,
        )

    def applied(self, network: Network) -> Callable[[Sequence[Example]], np.ndarray]:
        return lambda examples: all_probabilities(network, self.labelled(examples))

    def train(
        self, schedule: Schedule, *, seed: int, device: torch.device, checkpoint: Path
    ) -> tuple[Network, Fitted]:
        train, validation = map(self.labelled, (self.split.train, self.split.validation))
        if schedule.soft_targets:
            train = replace(train, targets=self.split.soft_targets(self.split.train).astype(np.float32))
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = self.build().to(device)
            fitted = fit(network, train, validation, schedule=schedule, seed=seed, checkpoint_path=checkpoint)
        return network.eval(), fitted


def graph_learner(
    graphs: StoredGraphs,
    split: Split,
    architecture: Architecture,
    kind: Callable[..., FlagNetwork] = FlagNetwork,
) -> Learner[FlagNetwork]:
    """A network on document graphs: FLAG's, or one of the same form with other layers."""

    def load(examples: Sequence[Example]) -> DocumentGraph:
        return graphs.load([example.call.id for example in examples], amr_edges=architecture.amr_edges)

    def build() -> FlagNetwork:
        sample = load(split.train[:: max(1, len(split.train) // _DOCUMENTS_TO_ADAPT_ON)])
        network = kind(inputs=sample.vectors.shape[1], classes=len(split.classes), architecture=architecture)
        network.adapt(sample)
        return network

    return Learner(split=split, build=build, load=load, most_a_pass=_GRAPHS_A_PASS)
