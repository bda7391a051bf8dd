"""Three ways to share a document's score among the parts of its graph."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from finflag.devices import sent
from finflag.errors import InputError
from finflag.graphs.document_graph import DocumentGraph
from finflag.networks.flag import FlagNetwork


class Attribution(NamedTuple):
    """A positive score speaks for the target class."""

    sentences: np.ndarray
    concepts: np.ndarray  # [AMR nodes]
    edges: np.ndarray  # in the order of the graph's ``sources``


class Beside(NamedTuple):
    """The model's class scores are ``weight`` times the network's, plus the sentences' own, plus the rest."""

    weight: float
    sentences: np.ndarray  # [sentences, classes]
    concepts: np.ndarray  # [AMR nodes, classes]: their words' part of that
    rest: np.ndarray  # [classes]


@dataclasses.dataclass(frozen=True)
class Subject:
    """What is to be explained: one document's log-odds of the ``target`` class."""

    network: FlagNetwork
    graph: DocumentGraph
    target: int
    beside: Beside | None

    def scores(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """A sentence's own score is masked with its edge into the document node."""
        scores = self.network(dataclasses.replace(self.graph, vectors=vectors), mask)
        if self.beside is None:
            return scores
        sentences, rest = (
            sent(each.astype(np.float32), mask.device) for each in (self.beside.sentences, self.beside.rest)
        )
        return self.beside.weight * scores + mask[1 : self.graph.starts[1]] @ sentences + rest

    def whole(self) -> tuple[Tensor, Tensor]:
        """The document's own vectors, and a mask that hides nothing."""
        vectors = self.graph.vectors
        return vectors, vectors.new_ones(len(self.graph.sources), requires_grad=True)

    def with_words(self, found: Attribution) -> Attribution:
        """Add the word path's shares, which need no estimating."""
        if self.beside is None:
            return found
        scores = self.scores(*self.whole())
        slope = torch.autograd.grad(_log_odds(scores, self.target), scores)[0][0].cpu().numpy()
        return found._replace(
            sentences=found.sentences + self.beside.sentences @ slope,
            concepts=found.concepts + self.beside.concepts @ slope,
        )


def _log_odds(scores: Tensor, target: int) -> Tensor:
    return scores[0, target] - torch.cat([scores[0, :target], scores[0, target + 1 :]]).logsumexp(0)


def _concept_edges(graph: DocumentGraph) -> tuple[np.ndarray, np.ndarray]:
    """For each concept, its edge into its sentence's node, and that sentence's number."""
    first_concept = 1 + len(graph.voices)
    edges = np.arange(graph.starts[1], graph.starts[first_concept])
    edges = edges[graph.sources[edges] >= first_concept]
    return edges, np.searchsorted(graph.starts, edges, side="right") - 2


def _from_edges(graph: DocumentGraph, edges: np.ndarray) -> Attribution:
    """The document node's edges are its self loop, then one from each sentence."""
    return Attribution(edges[1 : graph.starts[1]], edges[_concept_edges(graph)[0]], edges)


def integrated_gradients(subject: Subject, steps: int = 12) -> Attribution:
    """Each word's share of the change in log-odds, as all words move from the training mean to themselves.

    An edge scores how much more its messages push between these words than between mean ones.
    """
    graph, (actual, mask) = subject.graph, subject.whole()
    change = actual - subject.network.centre
    change[0] = 0  # The virtual nodes stay as they are.
    words = actual.new_zeros(len(actual))
    pushes: list[Tensor] = []
    for point, weight in zip(*np.polynomial.legendre.leggauss(steps), strict=True):
        vectors = actual.add(change, alpha=(point - 1) / 2).requires_grad_()
        slope, push = torch.autograd.grad(
            _log_odds(subject.scores(vectors, mask), subject.target), (vectors, mask)
        )
        words += weight / 2 * (slope * change).sum(1)
        pushes = [*pushes[:1], push]
    rows = graph.vector_rows[1 + len(graph.voices) :]
    concepts = words.cpu().numpy()[rows] / np.bincount(rows)[rows]
    sentences = np.bincount(_concept_edges(graph)[1], concepts)
    return subject.with_words(Attribution(sentences, concepts, (pushes[-1] - pushes[0]).cpu().numpy()))


def _entropy(logits: Tensor) -> Tensor:
    return (functional.softplus(logits) - logits * logits.sigmoid()).mean()


def gnn_explainer(subject: Subject, steps: int = 1000) -> Attribution:
    """The paper's method (Ying et al., 2019): small edge and feature masks that keep the predicted class.

    A mask has no sign, so an edge scores its distance from the mean mask of its kind, towards that class.
    """
    graph, (vectors, mask) = subject.graph, subject.whole()
    predicted = int(subject.scores(vectors, mask).argmax())
    edges = (torch.randn(len(graph.sources)) * (2 / graph.nodes) ** 0.5).to(vectors.device).requires_grad_()
    features = (torch.randn(vectors.shape[1]) * 0.1).to(vectors.device).requires_grad_()
    optimiser = torch.optim.Adam([edges, features], lr=0.01)
    for _ in range(steps):
        mask, kept = edges.sigmoid(), features.sigmoid()
        loss = -subject.scores(vectors * kept, mask).log_softmax(1)[0, predicted]
        loss += 0.005 * mask.sum() + _entropy(edges) + kept.mean() + 0.1 * _entropy(features)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    found = _from_edges(graph, edges.detach().sigmoid().cpu().numpy().astype(float))
    return Attribution(*((1 if predicted == subject.target else -1) * (each - each.mean()) for each in found))


def attention(subject: Subject, _steps: int = 1) -> Attribution:
    """Each edge's attention, times what its message says of the target beyond the node's mean message.

    Attention has no sign by itself. The layers' scores are added up.
    """
    seen, (vectors, mask) = [], subject.whole()
    hooks = [
        layer.register_forward_hook(lambda *call: seen.append(call), with_kwargs=True)
        for layer in subject.network.layers
    ]
    try:
        odds = _log_odds(subject.scores(vectors, mask), subject.target)
    finally:
        for hook in hooks:
            hook.remove()
    edges = torch.zeros_like(mask)
    for (layer, (inputs, wiring, _), options, _), slope in zip(
        seen, torch.autograd.grad(odds, [each[-1] for each in seen]), strict=True
    ):
        weights, messages = layer.attend(inputs.detach(), wiring, **options)
        ends = wiring.ends[1]
        said = (messages * slope[ends].view_as(messages)).sum(2)
        usual = said.new_zeros(wiring.nodes, said.shape[1]).index_add(0, ends, weights * said)
        edges[: len(ends)] += (weights * (said - usual[ends])).sum(1)
    return subject.with_words(_from_edges(subject.graph, edges.cpu().numpy()))


METHODS: dict[str, Callable[..., Attribution]] = {
    "gradients": integrated_gradients,
    "gnnexplainer": gnn_explainer,
    "attention": attention,
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Explainer:
    method: str = "gradients"
    steps: int | None = None  # None: the method's own number
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"--method must be one of {', '.join(METHODS)}, not {self.method!r}")
        if self.steps is not None and self.steps < 2:
            raise InputError("--steps must be at least 2")

    def attribute(
        self, network: FlagNetwork, graph: DocumentGraph, target: int, beside: Beside | None = None
    ) -> Attribution:
        """``graph`` holds one document."""
        with _frozen(network), torch.enable_grad(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            return METHODS[self.method](
                Subject(network.eval(), graph.to(network.centre.device), target, beside),
                *filter(None, [self.steps]),
            )


@contextmanager
def _frozen(network: FlagNetwork) -> Iterator[None]:
    """The weights' gradients would be half the work."""
    network.requires_grad_(False)
    try:
        yield
    finally:
        network.requires_grad_(True)
