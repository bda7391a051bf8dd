"""A GATv2 layer that computes only the nodes asked for."""

from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor, nn

from finflag.networks.cpu_kernel import attend, attend_backward
from finflag.networks.plain import messages, plain_layer
from finflag.networks.products import affine, affine_into, weight_gradient
from finflag.networks.wiring import Wiring


class Affine(NamedTuple):
    weight: Tensor
    bias: Tensor

    def after(self, first: Affine) -> Affine:
        return Affine(affine(self.weight, first.weight.T), self.weight @ first.bias + self.bias)


def _threads() -> int:
    """Give the kernel as many as torch has."""
    own = torch.get_num_threads()
    numba.set_num_threads(min(own, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    if torch.get_num_threads() != own:  # Numba's start resets the count of an OpenMP that they share.
        torch.set_num_threads(own)
    return numba.get_num_threads()


def _by_head(tensor: Tensor, attention: Tensor) -> np.ndarray:
    return tensor.detach().numpy().reshape(-1, *attention.shape)


def _attend(
    wiring: Wiring,
    source: Tensor,
    target: Tensor,
    output: Tensor,
    mask: Tensor,
    attention: Tensor,
    bias: Tensor,
) -> Tensor:
    """Fill ``output``, and return the edges' weights. If it is the target, that has a row a node."""
    weights = torch.empty(wiring.starts[-1], len(attention))
    attend(
        _by_head(source, attention),
        _by_head(target, attention),
        attention.detach().numpy(),
        _by_head(bias, attention)[0],
        *wiring.arrays,
        np.arange(wiring.nodes, dtype=wiring.rows.dtype) if output is target else wiring.rows,
        mask.detach().numpy(),
        weights.numpy(),
        _by_head(output, attention),
        _threads(),
    )
    return weights


class _Layer(torch.autograd.Function):
    """The products are inside too, so that both add into one gradient of the input."""

    @staticmethod
    def forward(context: Any, wiring: Wiring, inputs: Tensor, mask: Tensor, *parameters: Tensor) -> Tensor:
        source_weight, source_bias, target_weight, target_bias, attention, bias = parameters
        sending, receiving = wiring.rows_read()
        source = affine(inputs[:sending], source_weight, source_bias)
        target = affine(inputs[:receiving], target_weight, target_bias)
        output = torch.empty(wiring.nodes, len(bias))
        weights = _attend(wiring, source, target, output, mask, attention, bias)
        context.wiring = wiring
        context.save_for_backward(
            inputs, mask, source_weight, target_weight, attention, source, target, weights
        )
        return output

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        inputs, mask, source_weight, target_weight, attention, source, target, weights = context.saved_tensors
        d_output = d_output.contiguous()
        d_source, d_target, d_attention = map(torch.zeros_like, (source, target, attention))
        wiring: Wiring = context.wiring
        d_messages = torch.empty(weights.shape[::-1])
        attend_backward(
            _by_head(source, attention),
            _by_head(target, attention),
            attention.detach().numpy(),
            *wiring.arrays,
            mask.detach().numpy(),
            weights.numpy(),
            _by_head(d_output, attention),
            _by_head(d_source, attention),
            _by_head(d_target, attention),
            d_attention.numpy(),
            d_messages.numpy(),
            _threads(),
        )
        _, wants_inputs, wants_mask, *wants_parameters = context.needs_input_grad
        d_inputs = d_mask = None
        if wants_inputs:
            d_inputs = affine(d_source, source_weight.T)
            d_inputs[: len(target)] += affine(d_target, target_weight.T)
            if unused := len(inputs) - len(source):
                d_inputs = nn.functional.pad(d_inputs, (0, 0, 0, unused))
        if wants_mask:
            d_mask = torch.zeros_like(mask)
            d_mask[: len(weights)] = (d_messages.T * weights).sum(1)
        if not any(wants_parameters):
            return None, d_inputs, d_mask, *[None] * len(wants_parameters)
        d_maps = [
            part for d in (d_source, d_target) for part in (weight_gradient(d, inputs[: len(d)]), d.sum(0))
        ]
        return None, d_inputs, d_mask, *d_maps, d_attention, d_output.sum(0)


def _lean_layer(
    wiring: Wiring, inputs: Tensor, mask: Tensor, *parameters: Tensor, shared_rows: bool
) -> Tensor:
    """With no backward pass to come, two arrays will do: each node's output replaces its target.

    Unless nodes share rows, the targets replace the inputs in turn.
    """
    sending, receiving = wiring.rows_read()
    # NumPy's allocation reuses the last layer's memory, where torch's aligned one takes new pages.
    source = torch.from_numpy(np.empty((len(wiring.rows), len(parameters[-1])), np.float32))[:sending]
    if shared_rows:
        target = affine_into(source[:receiving], inputs, *parameters[2:4])[wiring.rows[: wiring.nodes]]
    affine_into(source, inputs, *parameters[:2])
    if not shared_rows:
        target = affine_into(inputs[:receiving], inputs, *parameters[2:4])
    _attend(wiring, source, target, target, mask, *parameters[4:])
    return target


def has_kernel(device: torch.device) -> bool:
    return device.type == "cpu"


def _row_a_node(inputs: Tensor, wiring: Wiring, before: Affine | None) -> Tensor:
    if before is None:
        return inputs
    if torch.is_autocast_enabled(kind := inputs.device.type):  # Half the bytes to gather.
        inputs = inputs.to(torch.get_autocast_dtype(kind))
    return inputs.index_select(0, wiring.placed.vector_rows[: len(wiring.rows)])


class GATv2(nn.Module):
    """Per head, for an edge from j to i (Brody et al., 2022)::

        s = Ws h[j] + bs        t = Wt h[i] + bt        e = a . LeakyReLU(s + t)
        output[i] = b + sum over j of softmax(e) * mask * s

    Heads are concatenated. This is PyG's ``GATv2Conv`` on its defaults.
    """

    def __init__(self, *, width: int, heads: int) -> None:
        super().__init__()
        self.source = nn.Linear(width, width)
        self.target = nn.Linear(width, width)
        self.attention = nn.Parameter(torch.empty(heads, width // heads))
        self.bias = nn.Parameter(torch.zeros(width))
        for weight in (self.source.weight, self.target.weight, self.attention):
            nn.init.xavier_uniform_(weight)

    def forward(
        self, inputs: Tensor, wiring: Wiring, mask: Tensor, *, before: Affine | None = None
    ) -> Tensor:
        """[rows, width] to [nodes, width].

        The first layer has a map ``before``, which is folded into the weights. In the others each node has
        its own row of ``inputs``, which is overwritten when there are no gradients to compute.
        """
        tensors = [mask, *self._maps(before), self.attention, self.bias]
        if not has_kernel(inputs.device):
            return plain_layer(wiring, _row_a_node(inputs, wiring, before), *tensors)
        if torch.is_grad_enabled():
            return _Layer.apply(wiring, inputs, *tensors)
        return _lean_layer(wiring, inputs, *tensors, shared_rows=before is not None)

    def _maps(self, before: Affine | None) -> list[Tensor]:
        maps = [Affine(linear.weight, linear.bias) for linear in (self.source, self.target)]
        return [part for each in maps for part in (each.after(before) if before else each)]

    def attend(
        self, inputs: Tensor, wiring: Wiring, *, before: Affine | None = None
    ) -> tuple[Tensor, Tensor]:
        """Each edge's attention [edges, heads] and message [edges, heads, width / heads]."""
        return messages(wiring, _row_a_node(inputs, wiring, before), *self._maps(before), self.attention)[1:]
