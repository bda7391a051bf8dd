"""The FLAG network: section III-C of the paper."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from finflag.devices import fast_products
from finflag.errors import InputError
from finflag.graphs.document_graph import VOICES, DocumentGraph, PlacedGraph
from finflag.networks.gatv2 import Affine, GATv2
from finflag.networks.wiring import Wiring

# Each layer's averaging shrinks what tells documents apart. From a spread of 1, learning is slow to start.
_WORD_SPREAD = 6.0


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The defaults are the paper's."""

    layers: int = 4
    heads: int = 8
    width: int = 512
    standardise: bool = False  # Centre and whiten the word vectors, by the training documents.
    activation: bool = False  # ELU between the layers.
    voices: bool = False  # Tell each sentence node its speaker's role and its section.
    dropout: float = 0.0  # On the document vector.
    amr_edges: bool = True  # Without them, a concept is joined only to its sentence.
    words: bool = False  # Beside the graph, a weight for each word and word pair.
    history: bool = False  # Set each score against those of the company's earlier calls.

    def __post_init__(self) -> None:
        if min(self.layers, self.heads, self.width) < 1 or self.width % self.heads:
            raise InputError(
                "layers, heads and width must be positive, and the width a multiple of the heads, "
                f"not {self.layers}, {self.heads} and {self.width}"
            )
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must be at least 0 and below 1, not {self.dropout}")


class FlagNetwork(nn.Module):
    """An affine projection, GATv2 layers, and two linear layers on the document node.

    Only document nodes are read out, so each layer computes just the nodes that can still reach one.
    """

    centre: Tensor
    whitening: Tensor

    def __init__(self, *, inputs: int, classes: int, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width = architecture.width
        self.register_buffer("centre", torch.zeros(inputs))
        if architecture.standardise:
            self.register_buffer("whitening", torch.eye(inputs))
        self.projection = nn.Linear(inputs, width)
        self.layers = nn.ModuleList(self._new_layers())
        if architecture.voices:
            self.voices = nn.Parameter(torch.zeros(architecture.layers - 1, len(VOICES), width))
            self.gates = nn.Parameter(torch.randn(len(VOICES), width))
        self.head = nn.Sequential(
            nn.Dropout(architecture.dropout), nn.Linear(width, width), nn.Linear(width, classes)
        )

    def _new_layers(self) -> list[nn.Module]:
        shape = self.architecture
        return [GATv2(width=shape.width, heads=shape.heads) for _ in range(shape.layers)]

    def adapt(self, sample: DocumentGraph) -> None:
        """Take the word vectors' mean and covariance from a batch of training documents."""
        words = torch.as_tensor(sample.vectors[1:]).cpu()
        self.centre.copy_(words.mean(0))
        if self.architecture.standardise:
            variances, directions = torch.linalg.eigh(words.double().T.cov(correction=0))
            # Softened, so that the weakest directions, which are mostly noise, are not blown up.
            scales = (variances + variances.mean().clamp(min=1e-6)).rsqrt()
            scales *= _WORD_SPREAD / (variances * scales**2).mean().clamp(min=1e-6).sqrt()
            self.whitening.copy_(directions * scales @ directions.T)

    def _input_map(self) -> Affine:
        if not self.architecture.standardise:
            return Affine(self.projection.weight, self.projection.bias)
        weight = self.projection.weight @ self.whitening
        return Affine(weight, self.projection.bias - weight @ self.centre)

    def wirings(self, graph: DocumentGraph) -> Iterator[Wiring]:
        """The part of a placed graph that each layer needs."""
        assert graph.placed
        counts = graph.reach(len(self.layers))[::-1]
        for number in range(len(self.layers)):
            rows = np.arange(counts[number], dtype=np.int32) if number else graph.vector_rows[: counts[0]]
            yield Wiring(graph.starts[: counts[number + 1] + 1], graph.sources, rows, graph.placed)

    def embed(self, graph: DocumentGraph, edge_mask: Tensor | None = None) -> Tensor:
        """Document vectors, [documents, width]. ``edge_mask`` scales each edge's message."""
        mask = self.centre.new_ones(len(graph.sources)) if edge_mask is None else edge_mask.contiguous()
        graph = graph.to(self.centre.device)
        state = graph.vectors
        with fast_products(state.device, wanted=self.training and not state.is_cpu):
            for number, (layer, wiring) in enumerate(zip(self.layers, self.wirings(graph), strict=True)):
                if number:
                    state = layer(self._between(state, wiring.placed, number - 1), wiring, mask)
                else:
                    state = layer(state, wiring, mask, before=self._input_map())
        return state.float()

    def _between(self, state: Tensor, graph: PlacedGraph, number: int) -> Tensor:
        shape, voices = self.architecture, graph.voices
        if shape.voices:
            sentences = graph.documents + torch.arange(len(voices), device=state.device)
            state = state.index_add_(
                0, sentences, functional.embedding(voices, self.voices[number]).to(state.dtype)
            )
        state = functional.elu(state, inplace=True) if shape.activation else state
        if shape.voices and number == shape.layers - 2:
            # Only documents and sentences are left. The same words may weigh differently from each voice.
            gates = functional.pad(
                functional.embedding(voices, self.gates), (0, 0, graph.documents, 0), value=1
            )
            state = state * gates.to(state.dtype)
        return state

    def forward(self, graph: DocumentGraph, edge_mask: Tensor | None = None) -> Tensor:
        """Class scores before the softmax, [documents, classes]."""
        return self.head(self.embed(graph, edge_mask))
