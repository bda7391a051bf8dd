"""StockGNN (Medya et al., 2022): a gated GNN on a graph of neighbouring words, beside a doc2vec vector."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import GatedGraphConv, global_max_pool, global_mean_pool

from finflag.archive import fingerprint
from finflag.baselines.doc2vec import fit_doc2vec
from finflag.baselines.material import Material
from finflag.baselines.shapes import StockGnnShape
from finflag.devices import device_of, sent
from finflag.training.dataset import Example
from finflag.training.learner import Learner
from finflag.training.splits import Split


class WordGraphs(NamedTuple):
    vectors: np.ndarray  # [nodes, width]
    edges: np.ndarray  # [2, edges]
    weights: np.ndarray  # [edges]
    owners: np.ndarray  # [nodes]: each node's document
    documents: np.ndarray  # [documents, width]


def word_graph(words: np.ndarray, window: int) -> tuple[np.ndarray, sparse.coo_array]:
    """The distinct words, and how often two share a window, divided by the roots of both their totals."""
    distinct, nodes = np.unique(words, return_inverse=True)
    pairs = np.hstack([np.zeros((2, 0), int), *([nodes[:-gap], nodes[gap:]] for gap in range(1, window))])
    pairs = pairs[:, pairs[0] != pairs[1]]
    counts = sparse.coo_array((np.ones(pairs.shape[1], np.float32), tuple(pairs)), (len(distinct),) * 2)
    both = (counts + counts.T).tocoo()
    totals = both.sum(1)
    both.data /= np.sqrt(totals[both.row] * totals[both.col])
    return distinct, both


class StockGnn(nn.Module):
    def __init__(self, *, shape: StockGnnShape, classes: int) -> None:
        super().__init__()
        self.steps, width = shape.steps, shape.width
        self.encode = nn.Sequential(nn.Linear(shape.vector_width, width), nn.Tanh())
        self.gated = GatedGraphConv(width, 1)
        self.attend = nn.Sequential(nn.Linear(width, 1), nn.Sigmoid())
        self.embed = nn.Sequential(nn.Linear(width, width), nn.Tanh())
        self.head = nn.Sequential(
            nn.Dropout(shape.dropout),
            nn.Linear(width + shape.vector_width, width),
            nn.ReLU(),
            nn.Linear(width, classes),
        )

    def forward(self, graphs: WordGraphs) -> Tensor:
        vectors, edges, weights, owners, documents = (sent(each, device_of(self)) for each in graphs)
        state = self.encode(vectors)
        for _ in range(self.steps):
            state = self.gated(state, edges, weights)
        state = self.attend(state) * self.embed(state)
        pooled = global_mean_pool(state, owners, len(documents)) + global_max_pool(
            state, owners, len(documents)
        )
        return self.head(torch.cat([pooled, documents], 1))


def stockgnn_learner(material: Material, split: Split, shape: StockGnnShape) -> Learner:
    key = fingerprint(split.contents(), shape.fewest_uses, shape.vector_width, shape.doc2vec_epochs)
    fitted = material.once(fit_doc2vec, split, shape, key=key)

    def load(examples: Sequence[Example]) -> WordGraphs:
        names = [example.call.id for example in examples]
        words, graphs = zip(*(word_graph(fitted.words[name], shape.window) for name in names), strict=True)
        joined = sparse.block_diag(graphs, "coo")
        return WordGraphs(
            fitted.word_vectors[np.concatenate(words)],
            np.stack([joined.row, joined.col]).astype(np.int64),
            joined.data,
            np.repeat(np.arange(len(names)), [len(each) for each in words]),
            np.stack([fitted.document_vectors[name] for name in names]),
        )

    return Learner(split=split, build=lambda: StockGnn(shape=shape, classes=len(split.classes)), load=load)
