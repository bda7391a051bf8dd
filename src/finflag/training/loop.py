"""The one fit loop for document networks."""

import copy
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from finflag.checkpoint import Checkpoint
from finflag.errors import InputError, ModelError
from finflag.progress import log, track
from finflag.training.metrics import log_loss, score

SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The defaults are the paper's, with its authors' clipping and batch size."""

    epochs: int = 20
    learning_rate: float = 1e-5
    batch_size: int = 1
    weight_decay: float = 0.0
    clip: float = 1.0
    patience: int | None = None  # Stop after this many epochs without a better validation loss.
    least_steps: int = 1  # Batches shrink until an epoch has this many, so that a small corpus still learns.
    averaging: float = 0.0  # Validate and keep a running mean of the weights, over about this many epochs.

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size, self.least_steps) < 1 or self.learning_rate <= 0:
            raise InputError("epochs, the batch size and the learning rate must be positive")


@dataclass(frozen=True)
class Labelled:
    """Documents to be loaded when needed: ``load`` turns positions into one input of the network."""

    load: Callable[[Sequence[int]], Any]
    targets: np.ndarray


@torch.inference_mode()
def probabilities(network: nn.Module, inputs: Any) -> np.ndarray:
    return network.eval()(inputs).double().softmax(1).numpy()


def _validate(network: nn.Module, validation: Labelled) -> dict[str, Any]:
    targets = validation.targets
    found = np.vstack([probabilities(network, validation.load([index])) for index in range(len(targets))])
    metrics = score(targets, found)
    return {
        "validation_loss": log_loss(targets, found),
        "validation_accuracy": metrics.accuracy,
        "validation_auc": metrics.auc,
        "collapsed": metrics.collapsed,
    }


def best_epoch(history: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return min(history, key=lambda epoch: epoch["validation_loss"])


def fit(
    network: nn.Module,
    train: Labelled,
    validation: Labelled,
    *,
    schedule: Schedule,
    seed: int,
    checkpoint_path: Path,
) -> list[dict[str, Any]]:
    """Leave ``network`` at its epoch of least validation loss, and return a record of each epoch.

    A run that finds its checkpoint goes on from there, and ends exactly as an unbroken one does.
    """
    optimiser = torch.optim.AdamW(
        network.parameters(), lr=schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    best, average = copy.deepcopy(network), copy.deepcopy(network)
    modules = {"network": network, "best": best, "average": average}
    checkpoint = Checkpoint(path=checkpoint_path, modules=modules, optimiser=optimiser)
    position = checkpoint.restore()
    if position:
        log.info("Resuming after %d epochs and %d steps", len(position["history"]), position["step"])
    position = position or {"history": [], "step": 0, "loss": 0.0}
    history = position["history"]
    count = len(train.targets)
    steps = min(count, max(math.ceil(count / schedule.batch_size), schedule.least_steps))
    saved = time.monotonic()

    while len(history) < schedule.epochs:
        epoch = len(history) + 1
        if history and schedule.patience and epoch - best_epoch(history)["epoch"] > schedule.patience:
            break
        batches = np.array_split(np.random.default_rng([seed, epoch]).permutation(count), steps)[
            position["step"] :
        ]
        network.train()
        for batch in track(batches, f"Epoch {epoch}", len(batches)):
            loss = functional.cross_entropy(
                network(train.load(batch.tolist())), torch.from_numpy(train.targets[batch])
            )
            if not loss.isfinite():
                raise ModelError(f"training diverged in epoch {epoch}; lower the learning rate")
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), schedule.clip, foreach=True)
            optimiser.step()
            position["step"] += 1
            position["loss"] += loss.item() * len(batch) / count
            if schedule.averaging:
                _blend(
                    average, network, min((epoch - 1) * steps + position["step"], schedule.averaging * steps)
                )
            if time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                checkpoint.save(position)
                saved = time.monotonic()
        candidate = average if schedule.averaging else network
        history.append({"epoch": epoch, "train_loss": position["loss"], **_validate(candidate, validation)})
        log.info(_EPOCH_LINE.format(**history[-1]))
        if best_epoch(history) is history[-1]:
            best.load_state_dict(candidate.state_dict())
        position |= {"step": 0, "loss": 0.0}
        checkpoint.save(position)
    network.load_state_dict(best.state_dict())
    return history


_EPOCH_LINE = (
    "Epoch {epoch}: loss {train_loss:.4f}; "
    "validation loss {validation_loss:.4f}, accuracy {validation_accuracy:.3f}"
)


@torch.no_grad()
def _blend(average: nn.Module, network: nn.Module, steps: float) -> None:
    for mean, weight in zip(average.parameters(), network.parameters(), strict=True):
        mean.lerp_(weight, 1 / max(steps, 1))
