"""The FLAG network: section III-C of the paper."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from finflag.errors import InputError
from finflag.graphs.document_graph import VOICES, DocumentGraph
from finflag.networks.gatv2 import Affine, GATv2, Wiring


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The defaults are the paper's."""

    layers: int = 4
    heads: int = 8
    width: int = 512
    standardise: bool = False  # Centre and scale the word vectors, by the training documents.
    activation: bool = False  # ELU between the layers.
    voices: bool = False  # Tell each sentence node its speaker's role and its section.
    dropout: float = 0.0  # On the document vector.

    def __post_init__(self) -> None:
        if min(self.layers, self.heads, self.width) < 1 or self.width % self.heads:
            raise InputError(
                "layers, heads and width must be positive, and the width a multiple of the heads"
            )


class FlagNetwork(nn.Module):
    """An affine projection, GATv2 layers, and two linear layers on the document node.

    Only document nodes are read out, so each layer computes just the nodes that can still reach one.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, *, inputs: int, classes: int, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width = architecture.width
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.projection = nn.Linear(inputs, width)
        self.layers = nn.ModuleList(
            GATv2(width=width, heads=architecture.heads) for _ in range(architecture.layers)
        )
        if architecture.voices:
            self.voices = nn.Parameter(0.5 * torch.randn(architecture.layers - 1, len(VOICES), width))
        self.head = nn.Sequential(
            nn.Dropout(architecture.dropout), nn.Linear(width, width), nn.Linear(width, classes)
        )

    def adapt(self, sample: DocumentGraph) -> None:
        """Take the word vectors' mean and spread from a batch of training documents."""
        if self.architecture.standardise:
            words = torch.from_numpy(sample.vectors[1:])
            self.centre.copy_(words.mean(0))
            self.spread.copy_(words.std(0, correction=0).clamp(min=1e-3))

    def embed(self, graph: DocumentGraph, edge_mask: Tensor | None = None) -> Tensor:
        """Document vectors, [documents, width]. ``edge_mask`` scales each edge's message."""
        mask = torch.ones(len(graph.sources)) if edge_mask is None else edge_mask.contiguous()
        counts = graph.reach(len(self.layers))[::-1]
        weight = self.projection.weight / self.spread
        before: Affine | None = Affine(weight, self.projection.bias - weight @ self.centre)
        state, rows = torch.as_tensor(graph.vectors), graph.vector_rows
        for number, layer in enumerate(self.layers):
            if number:
                state = self._between(state, graph, number - 1)
                rows, before = np.arange(len(state), dtype=np.int32), None
            wiring = Wiring(graph.starts[: counts[number + 1] + 1], graph.sources, rows[: counts[number]])
            state = layer(state, wiring, mask, before=before)
        return state

    def _between(self, state: Tensor, graph: DocumentGraph, number: int) -> Tensor:
        if self.architecture.voices:
            sentences = graph.documents + torch.arange(len(graph.voices))
            state = state.index_add_(
                0, sentences, functional.embedding(torch.from_numpy(graph.voices), self.voices[number])
            )
        return functional.elu(state, inplace=True) if self.architecture.activation else state

    def forward(self, graph: DocumentGraph, edge_mask: Tensor | None = None) -> Tensor:
        """Class scores before the softmax, [documents, classes]."""
        return self.head(self.embed(graph, edge_mask))
