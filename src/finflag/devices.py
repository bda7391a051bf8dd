"""Where torch computes, and in what precision."""

import os

import numpy as np
import torch

from finflag.errors import InputError

CPU = torch.device("cpu")


def find_device(name: str = "auto") -> torch.device:
    """``auto`` is a CUDA GPU where there is one: under ``torchrun``, this process's own."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:  # Each backend refuses in its own way.
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise InputError(
            f"--device must be auto, cpu, or a GPU that torch can use, not {name} ({cause})"
        ) from error


def device_of(network: torch.nn.Module) -> torch.device:
    return next(network.parameters()).device


def sent(array: np.ndarray | torch.Tensor, device: torch.device) -> torch.Tensor:
    """The array on the device. From pinned memory, the copy does not wait for a GPU's earlier work."""
    tensor = torch.as_tensor(array)
    if device.type == "cuda" and tensor.is_cpu:
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def fast_products(device: torch.device = CPU, *, wanted: bool = True) -> torch.autocast:
    """Multiply in bfloat16 on hardware that can, which is up to three times as fast."""
    if device.type == "cuda":
        able = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16, enabled=wanted and able)
    able = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=wanted and able)
