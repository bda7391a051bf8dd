"""GATv2's attention, forward and backward, fused: no array of edges by width is ever held.

Shapes: ``source`` and ``target`` are [rows, heads, width], and node ``i`` uses row ``rows[i]`` of both.
``attention`` and ``bias`` are [heads, width], ``weights`` is [edges, heads] and ``mask`` is [edges].
"""

import numpy as np
from numba import njit, prange

SLOPE = np.float32(0.2)
_ONE = np.float32(1)
# Reordering sums lets the loops vectorise. NaN and infinity keep their meaning.
_FAST = {"reassoc", "contract", "nsz", "arcp"}
_NODES_A_TASK = 64


@njit(cache=True, parallel=True, fastmath=_FAST, error_model="numpy")
def attend(
    source: np.ndarray,
    target: np.ndarray,
    attention: np.ndarray,
    bias: np.ndarray,
    starts: np.ndarray,
    sources: np.ndarray,
    rows: np.ndarray,
    target_rows: np.ndarray,
    mask: np.ndarray,
    weights: np.ndarray,
    output: np.ndarray,
    threads: int,
) -> None:
    """Fill ``weights``, and ``output`` for the first ``len(output)`` nodes.

    Node ``i`` has row ``target_rows[i]`` of ``target``, and has read it before it writes its output.
    """
    nodes, heads, width = output.shape
    for thread in prange(threads):
        # Tasks are dealt out in turn, since the nodes with many edges all come first.
        for task in range(thread * _NODES_A_TASK, nodes, threads * _NODES_A_TASK):
            for node in range(task, min(task + _NODES_A_TASK, nodes)):
                first, last, own = starts[node], starts[node + 1], target_rows[node]
                for edge in range(first, last):
                    row = rows[sources[edge]]
                    for head in range(heads):
                        score = np.float32(0)
                        for column in range(width):
                            value = source[row, head, column] + target[own, head, column]
                            score += attention[head, column] * (value if value > 0 else SLOPE * value)
                        weights[edge, head] = score
                for head in range(heads):
                    highest, total = weights[first, head], np.float32(0)
                    for edge in range(first + 1, last):
                        highest = max(highest, weights[edge, head])
                    for edge in range(first, last):
                        # The floor keeps slow subnormal numbers out, and is far below float32's precision.
                        weights[edge, head] = np.exp(max(weights[edge, head] - highest, np.float32(-40)))
                        total += weights[edge, head]
                    for edge in range(first, last):
                        weights[edge, head] /= total
                    for column in range(width):
                        output[node, head, column] = bias[head, column]
                for edge in range(first, last):
                    row = rows[sources[edge]]
                    for head in range(heads):
                        weight = weights[edge, head] * mask[edge]
                        for column in range(width):
                            output[node, head, column] += weight * source[row, head, column]


@njit(cache=True, parallel=True, fastmath=_FAST, error_model="numpy")
def attend_backward(
    source: np.ndarray,
    target: np.ndarray,
    attention: np.ndarray,
    starts: np.ndarray,
    sources: np.ndarray,
    rows: np.ndarray,
    mask: np.ndarray,
    weights: np.ndarray,
    d_output: np.ndarray,
    d_source: np.ndarray,
    d_target: np.ndarray,
    d_attention: np.ndarray,
    d_messages: np.ndarray,
    threads: int,
) -> None:
    """Add to the gradients. ``d_messages`` [heads, edges] becomes that of weight times mask.

    Each thread owns some heads, so no two write to one place and the sums do not depend on their number.
    """
    nodes, heads, width = d_output.shape
    for thread in prange(threads):
        low, high = thread * heads // threads, (thread + 1) * heads // threads
        expected = np.empty(heads, np.float32)
        d_own_attention = np.zeros((heads, width), np.float32)
        for node in range(nodes):
            first, last, own = starts[node], starts[node + 1], rows[node]
            expected[:] = 0
            for edge in range(first, last):
                row = rows[sources[edge]]
                for head in range(low, high):
                    dot = np.float32(0)
                    for column in range(width):
                        dot += d_output[node, head, column] * source[row, head, column]
                    d_messages[head, edge] = dot
                    expected[head] += weights[edge, head] * mask[edge] * dot
            for edge in range(first, last):
                row = rows[sources[edge]]
                for head in range(low, high):
                    weight = weights[edge, head] * mask[edge]
                    d_score = weight * d_messages[head, edge] - weights[edge, head] * expected[head]
                    for column in range(width):
                        value = source[row, head, column] + target[own, head, column]
                        d_bent = d_score * (_ONE if value > 0 else SLOPE)
                        d_value = d_bent * attention[head, column]
                        d_own_attention[head, column] += d_bent * value
                        d_target[own, head, column] += d_value
                        d_source[row, head, column] += d_value + weight * d_output[node, head, column]
        for head in range(low, high):
            for column in range(width):
                d_attention[head, column] += d_own_attention[head, column]
