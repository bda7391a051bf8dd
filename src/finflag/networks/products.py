"""Matrix products, written as 1 x 1 convolutions.

Torch sends those to oneDNN, which is twice as fast as its usual BLAS on AMD's processors.
"""

import torch
from torch import Tensor
from torch.nn import functional


def _image(rows: Tensor) -> Tensor:
    """[rows, width] as [1, width, rows, 1] with the channels last, so nothing is copied."""
    return rows.view(1, len(rows), 1, -1).permute(0, 3, 1, 2)


def affine(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """``rows @ weight.T + bias``"""
    image = functional.conv2d(_image(rows), weight.contiguous()[:, :, None, None], bias)
    return image.permute(0, 2, 3, 1).reshape(len(rows), -1).contiguous()


def weight_gradient(d_output: Tensor, rows: Tensor) -> Tensor:
    """``d_output.T @ rows``"""
    shape = d_output.shape[1], rows.shape[1], 1, 1
    return torch.nn.grad.conv2d_weight(_image(rows), shape, _image(d_output)).flatten(1)
