"""The search for a good alignment: seeded Gibbs sampling, cooled until it settles."""

import numpy as np
from numba import njit

_RESTARTS, _SWEEPS, _HOTTEST = 3, 14, 2.0


@njit(cache=True, nogil=True)
def _scores(
    moving: np.ndarray,
    anchors: np.ndarray,
    fits: np.ndarray,
    ends: np.ndarray,
    distances: np.ndarray,
    crowding: np.ndarray,
) -> np.ndarray:
    """For each word, the score of putting all the ``moving`` nodes on it."""
    words = fits.shape[1]
    scores = np.zeros(words)
    for node in range(len(anchors)):
        if moving[node]:
            scores += fits[node]
            for other in range(len(anchors)):
                if not moving[other]:
                    scores[anchors[other]] -= crowding[node, other]
    for edge in range(len(ends)):
        source, target = ends[edge, 0], ends[edge, 1]
        if moving[source] != moving[target]:
            for word in range(words):
                distance = anchors[target] - word if moving[source] else word - anchors[source]
                scores[word] += distances[edge, distance + words - 1]
    return scores


@njit(cache=True, nogil=True)
def _total(
    anchors: np.ndarray, fits: np.ndarray, ends: np.ndarray, distances: np.ndarray, crowding: np.ndarray
) -> float:
    total = 0.0
    for node in range(len(anchors)):
        total += fits[node, anchors[node]]
        for other in range(node):
            total -= crowding[node, other] * (anchors[node] == anchors[other])
    for edge in range(len(ends)):
        total += distances[edge, anchors[ends[edge, 1]] - anchors[ends[edge, 0]] + fits.shape[1] - 1]
    return total


@njit(cache=True, nogil=True)
def anneal(fits: np.ndarray, ends: np.ndarray, distances: np.ndarray, crowding: np.ndarray) -> np.ndarray:
    """A word for each node, by scores [nodes, words] and [edges, 2 * words - 1] and costs [nodes, nodes]."""
    np.random.seed(0)  # Numba's own generator, so the caller's is left alone.
    best, highest = fits.argmax(axis=1), -np.inf
    for _ in range(_RESTARTS):
        anchors = fits.argmax(axis=1)
        for sweep in range(_SWEEPS):
            heat = max(_HOTTEST * (1 - sweep / (_SWEEPS - 3)), 1e-3)
            for node in range(len(anchors)):
                # Every other sweep moves all of a word's nodes together: a name's cannot move one by one.
                moving = anchors == anchors[node] if sweep % 2 == 0 else np.arange(len(anchors)) == node
                scores = _scores(moving, anchors, fits, ends, distances, crowding)
                weights = np.exp(np.maximum((scores - scores.max()) / heat, -50.0)).cumsum()
                anchors[moving] = np.searchsorted(weights, np.random.random() * weights[-1])
        total = _total(anchors, fits, ends, distances, crowding)
        if total > highest:
            best, highest = anchors, total
    return best
