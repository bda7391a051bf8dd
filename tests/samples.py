"""Made-up graphs and documents for tests."""

import numpy as np

from finflag.amr.graph import Edge, Node, SentenceGraph
from finflag.encoder.encoder import Encoding
from finflag.graphs.analysis import Analysis, SentenceAnalysis
from finflag.graphs.document_graph import VOICES, build_graph


def random_sentence(random):
    """A connected graph in which nodes share words, and edges may run in parallel."""
    words, nodes = random.integers(1, 8, 2).tolist()
    graph = SentenceGraph(["w"] * words)
    for node in range(nodes):
        graph.add(Node(f"c{random.integers(5)}", int(random.integers(words))))
        for _ in range(random.integers(1, 3) if node else 0):
            source, target = random.permutation([node, random.integers(node)]).tolist()
            graph.edges.append(Edge(source, f"ARG{random.integers(3)}", target))
    return graph


def analyse(graphs, random, width):
    def encoding(graph):
        vectors = random.standard_normal((len(graph.words), width), np.float32)
        return Encoding(vectors, vectors, vectors.mean(0))

    spans = np.array([(2 * index, 2 * index + 1) for graph in graphs for index in range(len(graph.words))])
    return Analysis.join([SentenceAnalysis.of(graph, encoding(graph)) for graph in graphs], spans)


def random_graph(random, documents, width):
    sentences = [[random_sentence(random) for _ in range(random.integers(1, 30))] for _ in range(documents)]
    voices = [random.integers(len(VOICES), size=len(each)) for each in sentences]
    return build_graph([analyse(each, random, width) for each in sentences], voices)


def connected(graph):
    reached = {graph.root}
    for _ in graph.nodes:
        reached |= {end for s, _, t in graph.edges if s in reached or t in reached for end in (s, t)}
    return len(reached) == len(graph.nodes)
