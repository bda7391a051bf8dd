"""From scores for every pair of nodes to connected graphs."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

REENTRANCY_THRESHOLD = 0.65


def choose_edges(probability: np.ndarray, concepts: np.ndarray, constants: np.ndarray) -> np.ndarray:
    """[edges, 3] graphs, sources and targets: the likeliest spanning trees, and each likely edge beyond them.

    ``probability`` is [graphs, nodes, nodes], and the two masks are [graphs, nodes]. A tree spans a graph's
    concepts, whatever way its edges point. Each constant is a leaf of one concept.
    """
    size = concepts.shape[1]
    graph, first, second = np.triu(concepts[:, :, None] & concepts[:, None], 1).nonzero()
    forward, backward = probability[graph, first, second], probability[graph, second, first]
    costs = -(forward + backward).astype(float).clip(min=1e-300)  # A zero would be no edge at all.
    ends = (graph * size + first).astype(np.int32), (graph * size + second).astype(np.int32)
    trees = minimum_spanning_tree(sparse.csr_array((costs, ends), (concepts.size,) * 2)).tocoo()
    joined = np.zeros((concepts.size, size), bool)
    joined[trees.row, trees.col % size] = True
    kept = joined[ends[0], second] | (-costs > REENTRANCY_THRESHOLD)
    between = np.where(forward >= backward, [graph, first, second], [graph, second, first])[:, kept]
    graph, leaf = constants.nonzero()
    parent = np.where(concepts[graph], probability[graph, :, leaf], -1).argmax(1)
    return np.hstack([between, [graph, parent, leaf]]).T
