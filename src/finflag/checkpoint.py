"""The state of a training loop on disk, so that a killed run goes on as if nothing had happened."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from finflag.archive import Archive, DamagedError

CHECKPOINT = Archive("checkpoint", 1)


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    """``path`` must be named after everything that shapes the run."""

    path: Path
    modules: Mapping[str, nn.Module]
    optimiser: torch.optim.Optimizer

    def save(self, position: Mapping[str, Any]) -> None:
        tensors = {"random": torch.get_rng_state()}
        for prefix, module in self.modules.items():
            tensors |= module.state_dict(prefix=f"{prefix}/")
        for number, state in self.optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{number}/{name}": value for name, value in state.items()}
        CHECKPOINT.write(
            self.path, {name: tensor.cpu().numpy() for name, tensor in tensors.items()}, position
        )

    def restore(self) -> dict[str, Any] | None:
        """Load the weights, the optimiser and the random state. Returns the saved position, if any."""
        try:
            arrays, position = CHECKPOINT.read(self.path)
        except DamagedError:
            return None

        def below(prefix: str) -> dict[str, torch.Tensor]:
            names = [name for name in arrays if name.startswith(prefix)]
            return {name.removeprefix(prefix): torch.tensor(arrays[name]) for name in names}

        for prefix, module in self.modules.items():
            module.load_state_dict(below(f"{prefix}/"))
        saved = self.optimiser.state_dict()
        numbers = [number for group in saved["param_groups"] for number in group["params"]]
        saved["state"] = {number: state for number in numbers if (state := below(f"optimiser/{number}/"))}
        self.optimiser.load_state_dict(saved)
        torch.set_rng_state(torch.tensor(arrays["random"]))
        return position
