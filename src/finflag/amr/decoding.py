"""From scores for every pair of nodes to one connected graph."""

import numpy as np
from numba import njit

REENTRANCY_THRESHOLD = 0.65


@njit(cache=True, nogil=True)
def choose_edges(probability: np.ndarray, constant: np.ndarray) -> np.ndarray:
    """[edges, 2] sources and targets: the likeliest spanning tree, then every likely edge beyond it.

    The tree spans the concepts, whatever way its edges point (Prim). Each constant is a leaf of one concept.
    """
    concepts = np.flatnonzero(~constant)
    joined = np.zeros((len(constant), len(constant)), np.bool_)
    outside = np.ones(len(constant), np.bool_)
    best = np.full(len(constant), -1.0)
    neighbour = np.zeros(len(constant), np.int64)
    newest = concepts[0]
    for _ in range(len(concepts) - 1):
        outside[newest] = False
        pick = -1
        for node in concepts:
            if outside[node]:
                either = probability[newest, node] + probability[node, newest]
                if either > best[node]:
                    best[node], neighbour[node] = either, newest
                if pick < 0 or best[node] > best[pick]:
                    pick = int(node)
        joined[pick, neighbour[pick]] = joined[neighbour[pick], pick] = True
        newest = pick
    edges = np.empty((len(concepts) ** 2 + len(constant), 2), np.int64)
    count = 0
    for first in concepts:
        for second in concepts:
            forward, backward = probability[first, second], probability[second, first]
            if first < second and (joined[first, second] or forward + backward > REENTRANCY_THRESHOLD):
                edges[count] = (first, second) if forward >= backward else (second, first)
                count += 1
    for node in np.flatnonzero(constant):
        edges[count] = concepts[np.argmax(probability[concepts, node])], node
        count += 1
    return edges[:count]
