"""Running a method's grid on a fold. Each finished run is kept in the store, so none is done twice."""

import time
from dataclasses import dataclass, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from finflag.archive import Archive, DamagedError, fingerprint
from finflag.baselines.material import Material, Run
from finflag.graphs.store import Store
from finflag.model import weights_of
from finflag.paths.fitting import TEXT_ALONE, fit_paths
from finflag.progress import log
from finflag.study.folds import Fold
from finflag.study.methods import METHODS, Formula, Setting
from finflag.team import team
from finflag.training.loop import DivergedError
from finflag.training.metrics import log_loss
from finflag.training.splits import Split

# Raise the version too when a change to a method gives other results: it is part of a run's key.
RUN = Archive("study run", 1)
_PROBABILITIES = "validation", "test", "text_validation"


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One setting of a method on one fold, with a run for each seed. One that diverged has no runs."""

    fold: Fold
    setting: Setting | None
    runs: list[Run]

    @property
    def validation(self) -> np.ndarray:
        return np.mean([run.validation for run in self.runs], 0)

    @property
    def test(self) -> np.ndarray:
        return np.mean([run.test for run in self.runs], 0)

    def ablated(self, title: str) -> np.ndarray:
        return np.mean([run.ablation[title] for run in self.runs], 0)

    def on_text_alone(self) -> Trial:
        """The same networks, with their paths weighed without the user's numbers."""
        runs = [
            Run(validation=run.text_validation, test=run.ablation[TEXT_ALONE])
            for run in self.runs
            if run.text_validation is not None
        ]
        return replace(self, runs=runs)

    @property
    def validation_loss(self) -> float:
        split = self.fold.split
        return log_loss(split.targets(split.validation), self.validation) if self.runs else np.inf


def best_trial(trials: list[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.validation_loss)


def _read(path: Path) -> Run | None:
    try:
        arrays, header = RUN.read(path)
    except DamagedError:
        return None
    ablation = {title: arrays.pop(title) for title in header.pop("ablation", ())}
    header |= {part: arrays.pop(part) for part in _PROBABILITIES if part in arrays}
    return Run(ablation=ablation, weights=arrays, **header)


def _write(path: Path, run: Run) -> None:
    header: dict[str, Any] = vars(run) | {"ablation": list(run.ablation)}
    probabilities = {part: each for part in _PROBABILITIES if (each := header.pop(part)) is not None}
    RUN.write(path, header.pop("weights") | run.ablation | probabilities, header)


def _departures(setting: Setting | None) -> dict[str, Any]:
    """The values that are not their classes' defaults, so that a new setting leaves old keys as they are."""
    values = ((each, getattr(part, each.name)) for part in setting or () for each in fields(part))
    return {each.name: value for each, value in values if value != each.default}


@dataclass(frozen=True, kw_only=True)
class Runner:
    material: Material
    store: Store
    device: torch.device
    seeds: range
    inputs: tuple[str, ...] = ()

    def trials(self, name: str, fold: Fold, settings: list[Setting | None]) -> list[Trial]:
        trials = []
        for number, setting in enumerate(settings, 1):
            try:
                label = (
                    f"{name} on {fold.name}" + (len(settings) > 1) * f", setting {number} of {len(settings)}"
                )
                runs = [
                    self._run(name, fold.split, setting, seed, label)
                    for seed in self.seeds[: None if setting else 1]
                ]
            except DivergedError as error:
                log.warning("%s: %s", label, error)
                runs = []
            trials.append(Trial(fold=fold, setting=setting, runs=runs))
        if not best_trial(trials).runs:
            raise DivergedError(f"{name} diverged with every setting; lower the learning rate")
        return trials

    def _inputs(self, name: str) -> tuple[str, ...]:
        return self.inputs if name == "flag" else ()

    def _run(self, name: str, split: Split, setting: Setting | None, seed: int, label: str) -> Run:
        method = METHODS[name]
        recipe = None if method.reads == "text" else self.material.preparer.recipe
        values = method.choices if isinstance(method, Formula) else _departures(setting)
        inputs = self._inputs(name)
        soft = bool(inputs) or not {"soft_targets", "words"}.isdisjoint(values)
        contents = split.contents(soft=soft), split.classes
        key = fingerprint(RUN.version, version("finflag"), name, values, seed, contents, recipe, *inputs)
        run = _read(self.store.run(key))
        team().wait()  # All must have looked before the leader writes.
        if run:
            log.info("%s, seed %d: done before", label, seed)
            return run
        log.info("%s, seed %d", label, seed)
        if method.reads == "graphs":
            _ = self.material.graphs  # Preparation serves every method, and is charged to none.
        started = time.monotonic()
        run = self._fit(name, split, setting, seed, self.store.checkpoint(key))
        run = replace(run, seconds=run.seconds + time.monotonic() - started)
        if team().leads:
            _write(self.store.run(key), run)
            self.store.checkpoint(key).unlink(missing_ok=True)
        return run

    def _fit(self, name: str, split: Split, setting: Setting | None, seed: int, checkpoint: Path) -> Run:
        method = METHODS[name]
        if isinstance(method, Formula):
            return method.fit(self.material, split)
        assert setting is not None
        learner = method.learner(self.material, split, setting.shape)
        network, fitted = learner.train(
            setting.schedule, seed=seed, device=self.device, checkpoint=checkpoint
        )
        applied = learner.applied(network)
        course: dict[str, Any] = {
            "history": fitted.history,
            "seconds": fitted.earlier_seconds,
            "device": self.device.type,
        }
        if method.is_baseline:
            return Run(validation=applied(split.validation), test=applied(split.test), **course)
        found = fit_paths(applied, self.material.graphs, split, setting.shape, inputs=self._inputs(name))
        arrays, combination = found.combination.stored()
        model: dict[str, Any] = (
            {"weights": weights_of(network) | arrays, "combination": combination} if name == "flag" else {}
        )
        probabilities = {part: getattr(found, part) for part in _PROBABILITIES}
        return Run(ablation=found.ablation, **probabilities, **course, **model)
