"""GATv2's attention in plain torch operations, for devices that the fused kernel does not serve."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from finflag.networks.kernel import SLOPE


class Wiring(NamedTuple):
    """The edges into the first ``len(starts) - 1`` nodes, and each node's row in the layer's input."""

    starts: np.ndarray
    sources: np.ndarray
    rows: np.ndarray

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1

    @property
    def targets(self) -> np.ndarray:
        return np.repeat(np.arange(self.nodes), np.diff(self.starts))

    def rows_read(self) -> tuple[int, int]:
        """How many leading rows the edges' sources need, and how many their targets."""
        return self.rows.max() + 1, self.rows[: self.nodes].max() + 1


def messages(wiring: Wiring, inputs: Tensor, *parameters: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each edge's target [edges], attention [edges, heads] and message [edges, heads, width]."""
    source_weight, source_bias, target_weight, target_bias, attention = parameters
    ends = wiring.targets
    indices = np.stack([ends, wiring.rows[wiring.sources[: len(ends)]], wiring.rows[ends]])
    targets, source_rows, target_rows = torch.as_tensor(indices, device=inputs.device)
    sending, receiving = wiring.rows_read()
    sent = functional.linear(inputs[:sending], source_weight, source_bias).index_select(0, source_rows)
    own = functional.linear(inputs[:receiving], target_weight, target_bias).index_select(0, target_rows)
    bent = functional.leaky_relu(sent + own, float(SLOPE)).view(-1, *attention.shape)
    scores = (bent * attention.to(bent.dtype)).sum(2).float()
    zeros = scores.new_zeros(wiring.nodes, len(attention))
    highest = zeros.scatter_reduce(
        0, targets[:, None].expand_as(scores), scores.detach(), "amax", include_self=False
    )
    raised = (scores - highest.index_select(0, targets)).exp()
    weights = raised / zeros.index_add(0, targets, raised).index_select(0, targets)
    return targets, weights, sent.view(-1, *attention.shape)


def plain_layer(wiring: Wiring, inputs: Tensor, mask: Tensor, *parameters: Tensor) -> Tensor:
    targets, weights, sent = messages(wiring, inputs, *parameters[:-1])
    weighted = sent * (weights * mask[: len(weights), None])[:, :, None]
    return parameters[-1].expand(wiring.nodes, -1).index_add(0, targets, weighted.flatten(1))
