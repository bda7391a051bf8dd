"""Training a whole model, anew or from one that exists."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import torch

from finflag.archive import checksum, fingerprint
from finflag.graphs.preparation import Preparer
from finflag.graphs.stored_graphs import StoredGraphs
from finflag.model import Model, Record, weights_of
from finflag.networks.flag import FlagNetwork
from finflag.paths.fitting import Start, fit_paths
from finflag.paths.numbers import check_inputs
from finflag.progress import log
from finflag.scoring import example_probabilities
from finflag.team import team
from finflag.training.dataset import in_reading_order
from finflag.training.learner import graph_learner
from finflag.training.loop import best_epoch
from finflag.training.metrics import score
from finflag.training.presets import PRESETS, Preset
from finflag.training.splits import Split

_FINE_TUNING_RATE = 1e-4
_DOCUMENTS_TO_ORIENT_ON = 200
_ERRORS_TO_REVERSE = 1.5


def fine_tuning(start: Model) -> Preset:
    schedule, usual = start.preset.schedule, PRESETS["default"].schedule
    rate = min(schedule.learning_rate, _FINE_TUNING_RATE)
    return replace(
        start.preset,
        schedule=replace(schedule, learning_rate=rate, epochs=usual.epochs, patience=usual.patience),
    )


def _runs_backwards(start: Model, split: Split) -> bool:
    """Whether the first of two new classes is like the model's second, as "beat" is in beat and miss."""
    if split.label_rule and start.record.label_rule:
        return False
    sample = in_reading_order(split.train[:: -(-len(split.train) // _DOCUMENTS_TO_ORIENT_ON)])
    found = example_probabilities(
        start, [replace(each, call=replace(each.call, inputs=())) for each in sample]
    )[:, 1]
    targets = split.targets(sample)
    by_chance = found.std() * targets.std() * len(sample) ** 0.5
    return bool(found @ (targets - targets.mean()) < -_ERRORS_TO_REVERSE * by_chance - 1e-9)


@torch.no_grad()
def _carried_over(start: Model, split: Split) -> tuple[FlagNetwork, Start | None]:
    """All of the model where the classes correspond; else only the graph's layers."""
    network, combination, record = copy.deepcopy(start.network), start.combination, start.record
    last, classes = network.head[-1], len(split.classes)
    assert isinstance(last, torch.nn.Linear)
    if split.classes != record.classes and not classes == len(record.classes) == 2:
        last.weight = torch.nn.Parameter(last.weight.new_zeros(classes, last.in_features))
        last.bias = torch.nn.Parameter(last.bias.new_zeros(classes))
        return network, None
    if classes == 2 and _runs_backwards(start, split):
        log.info("Your class %s is like the model's %s", split.classes[0], record.classes[1])
        for weight in last.parameters():
            weight.copy_(weight.flip(0))
        combination = combination.reversed()
    known = record.marks if bool(split.label_rule) == bool(record.label_rule) else set()
    seen = [not known.isdisjoint(each.marks) for each in split.validation]
    if any(seen):
        line = "The model has learnt %d of the %d validation documents before; they cannot weigh what is new"
        log.warning(line, sum(seen), len(seen))
    return network, Start(combination=combination, seen=seen)


@contextmanager
def trained_model(
    split: Split,
    *,
    preset: Preset,
    preparer: Preparer,
    seed: int,
    graph_source: str | None,
    inputs: Sequence[str] = (),
    start: Model | None = None,
) -> Iterator[Model]:
    """Prepare and train. The checkpoint is kept until the block ends, so a failed save loses nothing."""
    check_inputs(split, inputs)
    graphs = StoredGraphs(preparer, [example.call for example in in_reading_order(split.examples)])
    learner, near = graph_learner(graphs, split, preset.architecture), None
    if start:
        first, near = _carried_over(start, split)
        learner = replace(learner, build=lambda: first)
    origin = start and checksum(weights_of(start.network))
    contents = split.contents(soft=True), split.classes
    checkpoint = preparer.store.checkpoint(
        fingerprint(preset.architecture, preset.schedule, seed, contents, preparer.recipe, origin)
    )
    network, fitted = learner.train(preset.schedule, seed=seed, device=preparer.device, checkpoint=checkpoint)
    log.info("Kept epoch %d of %d", best_epoch(fitted.history)["epoch"], len(fitted.history))
    combined = fit_paths(
        learner.applied(network), graphs, split, preset.architecture, inputs=inputs, start=near
    )
    if score(split.targets(split.validation), combined.validation).collapsed:
        log.warning("The model collapsed: it gives every validation document the same class")
    record = Record.of(
        split,
        graphs,
        preset.schedule,
        fitted.history,
        combined.validation,
        seed=seed,
        graph_source=graph_source,
    )
    record = record.after(start.record) if start else record
    yield Model(network=network, combination=combined.combination, preparer=preparer, record=record)
    if team().leads:
        checkpoint.unlink(missing_ok=True)
