"""The one fit loop for document networks."""

import copy
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched, chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from finflag.checkpoint import Checkpoint
from finflag.devices import device_of, sent
from finflag.errors import InputError, ModelError
from finflag.progress import log, track
from finflag.team import team
from finflag.training.metrics import score

SECONDS_BETWEEN_CHECKPOINTS = 60
_DOCUMENTS_TO_FILL_A_GPU = 8


class DivergedError(ModelError):
    """The loss is no longer a number."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The defaults are the paper's, with its authors' batch size."""

    epochs: int = 20
    learning_rate: float = 1e-5
    batch_size: int = 1
    weight_decay: float = 0.0
    # The longest gradient, or 0 for no limit. With one document a step, a limit weighs a sure mistake no more
    # than a near miss, and the network drifts to the commoner class.
    clip: float = 0.0
    patience: int | None = None  # Stop after this many epochs without a better validation loss.
    least_steps: int = 1  # Batches shrink until an epoch has this many, so that a small corpus still learns.
    averaging: float = 0.0  # Validate and keep a running mean of the weights, over about this many epochs.
    soft_targets: bool = False  # Learn from the size of each move, and not only from its sign.

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size, self.least_steps) < 1 or not self.learning_rate > 0:
            raise InputError("epochs, the batch size and the learning rate must be positive")
        if min(self.weight_decay, self.clip, self.averaging, self.patience or 0) < 0:
            raise InputError("weight_decay, clip, averaging and patience cannot be negative")


@dataclass(frozen=True)
class Labelled:
    """Documents to be loaded when needed: ``load`` turns positions into one input of the network."""

    load: Callable[[Sequence[int]], Any]
    targets: np.ndarray  # class numbers, or for training also [documents, classes] shares
    most_a_pass: int | None = None  # A CPU takes a larger batch in pieces, and adds up their gradients.


class Fitted(NamedTuple):
    history: list[dict[str, Any]]  # a record of each epoch
    earlier_seconds: float  # spent before the run was resumed


def loaded_ahead(load: Callable[[Sequence[int]], Any], batches: Sequence[Sequence[int]]) -> Iterator[Any]:
    """Each batch is loaded while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        waiting = [pool.submit(load, batch) for batch in batches[:1]]
        for number in range(len(batches)):
            waiting += [pool.submit(load, batch) for batch in batches[number + 1 : number + 2]]
            yield waiting.pop(0).result()


def _inputs(network: nn.Module, documents: Labelled, batches: Sequence[Sequence[int]]) -> Iterator[Any]:
    # On a CPU the network itself keeps every core busy.
    return (map if device_of(network).type == "cpu" else loaded_ahead)(documents.load, batches)


@torch.inference_mode()
def probabilities(network: nn.Module, inputs: Any) -> np.ndarray:
    return network.eval()(inputs).cpu().double().softmax(1).numpy()


def all_probabilities(network: nn.Module, documents: Labelled) -> np.ndarray:
    """[documents, classes]"""
    size = 1 if device_of(network).type == "cpu" else _DOCUMENTS_TO_FILL_A_GPU
    own = team().share(range(len(documents.targets)))
    batches = [own[start : start + size] for start in range(0, len(own), size)]
    rows = [row for inputs in _inputs(network, documents, batches) for row in probabilities(network, inputs)]
    return np.stack(team().gather(rows))


def _check_finite(value: float) -> None:
    if not math.isfinite(value):
        raise DivergedError("training diverged; lower the learning rate")


def _validate(network: nn.Module, validation: Labelled) -> dict[str, Any]:
    found = all_probabilities(network, validation)
    _check_finite(found.sum())
    metrics = score(validation.targets, found)
    return {
        "validation_loss": metrics.log_loss,
        "validation_accuracy": metrics.accuracy,
        "validation_auc": metrics.auc,
        "collapsed": metrics.collapsed,
    }


def best_epoch(history: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return min(history, key=lambda epoch: epoch["validation_loss"])


def batch_gradients(network: nn.Module, pieces: Iterable[tuple[Any, np.ndarray]], batch_size: int) -> float:
    """Set the gradients of a whole batch's mean loss, given this process's pieces. Returns that loss."""
    device = device_of(network)
    network.zero_grad()
    loss = torch.zeros((), device=device)
    for inputs, targets in pieces:
        part = functional.cross_entropy(network(inputs), sent(targets, device), reduction="sum") / batch_size
        part.backward()
        loss += part.detach()
    if team().size > 1:
        for weight in network.parameters():
            weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
        team().add_up([loss, *(each.grad for each in network.parameters() if each.grad is not None)])
    return loss.item()


def fit(
    network: nn.Module,
    train: Labelled,
    validation: Labelled,
    *,
    schedule: Schedule,
    seed: int,
    checkpoint_path: Path,
) -> Fitted:
    """Leave ``network`` at its epoch of least validation loss.

    A run that finds its checkpoint goes on from there, and ends exactly as an unbroken one does.
    """
    count = len(train.targets)
    usual_steps = math.ceil(count / schedule.batch_size)
    steps = min(count, max(usual_steps, schedule.least_steps))
    optimiser = torch.optim.AdamW(
        network.parameters(),
        lr=schedule.learning_rate * math.sqrt(usual_steps / steps),  # Shrunken batches are noisier.
        weight_decay=schedule.weight_decay,
        fused=device_of(network).type in ("cpu", "cuda"),
    )
    at_once = train.most_a_pass if train.most_a_pass and device_of(network).type == "cpu" else count
    best, average = copy.deepcopy(network), copy.deepcopy(network) if schedule.averaging else None
    modules = {"network": network, "best": best} | ({"average": average} if average else {})
    checkpoint = Checkpoint(path=checkpoint_path, modules=modules, optimiser=optimiser)
    position = checkpoint.restore()
    if position:
        log.info("Resuming after %d epochs and %d steps", len(position["history"]), position["step"])
    position = position or {"history": [], "step": 0, "loss": 0.0}
    history, earlier_seconds = position["history"], position.get("seconds", 0.0)
    started = saved = time.monotonic()

    def save() -> float:
        if team().leads:
            checkpoint.save(position | {"seconds": earlier_seconds + time.monotonic() - started})
        return time.monotonic()

    while len(history) < schedule.epochs:
        epoch, began = len(history) + 1, time.monotonic()
        if history and schedule.patience and epoch - best_epoch(history)["epoch"] > schedule.patience:
            break
        order = np.random.default_rng([seed, epoch]).permutation(count)
        batches = np.array_split(order, steps)[position["step"] :]
        shares = [list(batched(team().share(batch.tolist()), at_once, strict=False)) for batch in batches]
        inputs = _inputs(network, train, list(chain.from_iterable(shares)))
        network.train()
        for batch, share in track(zip(batches, shares, strict=True), f"Epoch {epoch}", len(batches)):
            # Dropout follows the step, so no device's random state needs saving.
            torch.manual_seed(hash((seed, epoch, position["step"], team().rank)))
            pieces = ((next(inputs), train.targets[list(piece)]) for piece in share)
            loss = batch_gradients(network, pieces, len(batch))
            _check_finite(loss)
            if schedule.clip:
                nn.utils.clip_grad_norm_(network.parameters(), schedule.clip)
            optimiser.step()
            position["step"] += 1
            position["loss"] += loss * len(batch) / count
            if average:
                _blend(
                    average, network, min((epoch - 1) * steps + position["step"], schedule.averaging * steps)
                )
            if time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                saved = save()
        candidate = average or network
        history.append({"epoch": epoch, "train_loss": position["loss"], **_validate(candidate, validation)})
        log.info(_EPOCH_LINE.format(**history[-1], epochs=schedule.epochs, seconds=time.monotonic() - began))
        if best_epoch(history) is history[-1]:
            best.load_state_dict(candidate.state_dict())
        position |= {"step": 0, "loss": 0.0}
        saved = save()
    network.load_state_dict(best.state_dict())
    return Fitted(history, earlier_seconds)


_EPOCH_LINE = (
    "Epoch {epoch} of {epochs}, {seconds:.0f} s: loss {train_loss:.4f}; "
    "validation loss {validation_loss:.4f}, accuracy {validation_accuracy:.3f}"
)


@torch.no_grad()
def _blend(average: nn.Module, network: nn.Module, steps: float) -> None:
    for mean, weight in zip(average.parameters(), network.parameters(), strict=True):
        mean.lerp_(weight, 1 / max(steps, 1))
