"""Matrix products, written as 1 x 1 convolutions.

Torch sends those to oneDNN, which is twice as fast as its usual BLAS on AMD's processors with AVX-512.
Without AVX-512 it is no faster, and three times slower at a weight's gradient.
"""

import torch
from torch import Tensor
from torch.nn import functional, grad

_AS_CONVOLUTIONS = torch.backends.cpu.get_cpu_capability() == "AVX512"
# Given one long image, oneDNN's weight gradient is four times slower for some lengths than for others.
_ROWS_AN_IMAGE = 256
_ROWS_A_BLOCK = 768


def _images(rows: Tensor, length: int) -> Tensor:
    """[count * length, width] as [count, width, length, 1] with the channels last, so nothing is copied."""
    return rows.view(-1, length, 1, rows.shape[1]).permute(0, 3, 1, 2)


def affine(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """``rows @ weight.T + bias``"""
    if not (rows.is_cpu and _AS_CONVOLUTIONS):
        return functional.linear(rows, weight, bias)
    kernel = weight.contiguous()[:, :, None, None]
    # Dilation does nothing to such a kernel, but without it torch avoids oneDNN when it has one thread.
    image = functional.conv2d(_images(rows, len(rows)), kernel, bias, dilation=(1, 2))
    return image.permute(0, 2, 3, 1).reshape(len(rows), -1).contiguous()


def affine_into(output: Tensor, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """:func:`affine` of as many rows as ``output`` has, a block at a time. The two may be one array."""
    for start in range(0, len(output), _ROWS_A_BLOCK):
        block = slice(start, min(start + _ROWS_A_BLOCK, len(output)))
        output[block] = affine(rows[block], weight, bias)
    return output


def weight_gradient(d_output: Tensor, rows: Tensor) -> Tensor:
    """``d_output.T @ rows``"""
    whole = len(rows) - len(rows) % _ROWS_AN_IMAGE if _AS_CONVOLUTIONS else 0
    gradient = d_output[whole:].T @ rows[whole:]
    if whole:
        inputs, d_outputs = (_images(each[:whole], _ROWS_AN_IMAGE) for each in (rows, d_output))
        gradient += grad.conv2d_weight(inputs, (*gradient.shape, 1, 1), d_outputs).flatten(1)
    return gradient
