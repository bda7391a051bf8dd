"""What parsing and encoding yield for a document: the expensive part, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from finflag.amr.graph import Edge, Node, SentenceGraph
from finflag.documents.terms import hash_words
from finflag.encoder.encoder import Encoding


class Quantised(NamedTuple):
    """Vectors in 8 bits, each with a scale of its own."""

    integers: np.ndarray  # [count, width]
    scales: np.ndarray  # [count]

    @classmethod
    def of(cls, vectors: np.ndarray) -> Quantised:
        scales = np.maximum(np.abs(vectors).max(axis=1), np.float32(1e-12)) / 127
        return cls(np.rint(vectors / scales[:, None]).astype(np.int8), scales)

    def floats(self) -> np.ndarray:
        return self.integers * self.scales[:, None]


class SentenceAnalysis(NamedTuple):
    graph: SentenceGraph
    anchors: np.ndarray  # [nodes]
    vectors: Quantised  # one for each distinct anchor, in order; then the pooled vector

    @classmethod
    def of(cls, graph: SentenceGraph, encoding: Encoding) -> SentenceAnalysis:
        anchors = np.array([node.anchor for node in graph.nodes])
        vectors = np.vstack([encoding.vectors[np.unique(anchors)], encoding.pooled])
        return cls(graph, anchors, Quantised.of(vectors))


def _starts(counts: Sequence[int]) -> np.ndarray:
    return np.cumsum([0, *counts], dtype=np.int32)


def _compact(values: np.ndarray | Sequence[int]) -> np.ndarray:
    array = np.asarray(values)
    return array.astype(np.min_scalar_type(int(array.max(initial=0))))


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """Words, nodes and edges are numbered through the whole document, sentence after sentence."""

    symbols: list[str]  # every concept, constant and role that occurs
    word_starts: np.ndarray  # [sentences + 1]
    node_starts: np.ndarray  # [sentences + 1]
    edge_starts: np.ndarray  # [sentences + 1]
    roots: np.ndarray  # [sentences], within the sentence
    word_spans: np.ndarray  # [words, 2]: start and end within the sentence's text
    word_hashes: np.ndarray  # [words]
    node_labels: np.ndarray  # [nodes], into symbols; negation is the constant "-" under the role "polarity"
    node_words: np.ndarray  # [nodes]
    node_constant: np.ndarray  # [nodes]
    edges: np.ndarray  # [edges, 2]: source and target node
    edge_roles: np.ndarray  # [edges], into symbols
    word_vectors: np.ndarray  # [distinct node_words, width], 8 bits
    word_scales: np.ndarray
    sentence_vectors: np.ndarray  # [sentences, width], 8 bits
    sentence_scales: np.ndarray

    @classmethod
    def join(cls, sentences: Sequence[SentenceAnalysis], word_spans: np.ndarray) -> Analysis:
        graphs = [sentence.graph for sentence in sentences]
        word_starts = _starts([len(graph.words) for graph in graphs])
        node_starts = _starts([len(graph.nodes) for graph in graphs])
        edge_starts = _starts([len(graph.edges) for graph in graphs])
        nodes = [node for graph in graphs for node in graph.nodes]
        edges = [edge for graph in graphs for edge in graph.edges]
        ends = np.array([(edge.source, edge.target) for edge in edges], np.int64).reshape(-1, 2)
        anchors = np.concatenate([sentence.anchors for sentence in sentences])
        symbols = sorted({node.label for node in nodes} | {edge.role for edge in edges})
        numbers = {symbol: number for number, symbol in enumerate(symbols)}
        vectors = [sentence.vectors for sentence in sentences]
        return cls(
            symbols=symbols,
            word_starts=word_starts,
            node_starts=node_starts,
            edge_starts=edge_starts,
            roots=_compact([graph.root for graph in graphs]),
            word_spans=_compact(word_spans),
            word_hashes=hash_words(word for graph in graphs for word in graph.words),
            node_labels=_compact([numbers[node.label] for node in nodes]),
            node_words=_compact(anchors + np.repeat(word_starts[:-1], np.diff(node_starts))),
            node_constant=np.array([node.constant for node in nodes]),
            edges=_compact(ends + np.repeat(node_starts[:-1], np.diff(edge_starts))[:, None]),
            edge_roles=_compact([numbers[edge.role] for edge in edges]),
            word_vectors=np.concatenate([each.integers[:-1] for each in vectors]),
            word_scales=np.concatenate([each.scales[:-1] for each in vectors]),
            sentence_vectors=np.stack([each.integers[-1] for each in vectors]),
            sentence_scales=np.stack([each.scales[-1] for each in vectors]),
        )

    def sentence_graph(self, number: int, text: str) -> SentenceGraph:
        """The AMR of one sentence, given that sentence's text."""
        starts = self.word_starts, self.node_starts, self.edge_starts
        words, nodes, edges = (slice(*each[number : number + 2].tolist()) for each in starts)
        graph = SentenceGraph(
            [text[start:end] for start, end in self.word_spans[words]], root=int(self.roots[number])
        )
        columns = self.node_labels[nodes], self.node_words[nodes], self.node_constant[nodes]
        for label, word, constant in zip(*columns, strict=True):
            graph.add(Node(self.symbols[label], int(word) - words.start, bool(constant)))
        for (source, target), role in zip(self.edges[edges].tolist(), self.edge_roles[edges], strict=True):
            graph.edges.append(Edge(source - nodes.start, self.symbols[role], target - nodes.start))
        return graph
