"""GATv2's attention in plain torch operations, for devices that no fused kernel serves."""

from torch import Tensor
from torch.nn import functional

from finflag.networks.cpu_kernel import SLOPE
from finflag.networks.wiring import Wiring


def messages(wiring: Wiring, inputs: Tensor, *parameters: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each edge's target [edges], attention [edges, heads] and message [edges, heads, width]."""
    (*maps, attention), (sources, targets) = parameters, wiring.ends
    sent = functional.linear(inputs, *maps[:2]).index_select(0, sources)
    own = functional.linear(inputs[: wiring.nodes], *maps[2:]).index_select(0, targets)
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
