"""What a study was run on and with: the paper's Tables II to V, each run, and the versions."""

import platform
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np
import torch

from finflag.baselines.material import Material
from finflag.progress import track
from finflag.study.folds import Fold
from finflag.study.runs import Trial, best_trial
from finflag.training.dataset import Example
from finflag.training.loop import best_epoch
from finflag.training.metrics import score
from finflag.training.splits import Split

_PACKAGES = (
    "finflag",
    "torch",
    "onnxruntime",
    "transformers",
    "numba",
    "scikit-learn",
    "torch-geometric",
    "gensim",
)


def describe_part(split: Split, examples: Sequence[Example]) -> dict[str, Any]:
    dates = [example.call.date.isoformat() for example in examples if example.call.date]
    return {
        "documents": len(examples),
        "by_class": np.bincount(split.targets(examples), minlength=len(split.classes)).tolist(),
        "first_date": min(dates, default=None),
        "last_date": max(dates, default=None),
    }


def describe_fold(fold: Fold) -> dict[str, Any]:
    split = fold.split
    parts = {"train": split.train, "validation": split.validation, "test": split.test}
    return {"name": fold.name, "by_date": split.by_date} | {
        name: describe_part(split, each) for name, each in parts.items()
    }


def describe_corpus(
    material: Material, tested: Sequence[Example], *, with_graphs: bool
) -> list[dict[str, Any]]:
    """Mean sizes, before the test period and in it: of all documents, then of each sector's."""
    test_ids = {example.call.id for example in tested}
    groups: dict[tuple[str, bool], list[dict[str, int]]] = defaultdict(list)
    several = len({example.call.sector for example in material.examples}) > 1
    for example in track(material.examples, "Measuring graphs", len(material.examples)):
        sizes = {"words": example.words}
        if with_graphs:
            graph = material.graphs.load([example.call.id])
            sizes |= {"sentences": len(graph.voices), "nodes": graph.nodes, "edges": graph.edges}
        for sector in {"", example.call.sector or ""} if several else {""}:
            groups[sector, example.call.id in test_ids].append(sizes)
    rows = []
    for (sector, is_test), members in sorted(groups.items()):
        means = {name: float(np.mean([each[name] for each in members])) for name in members[0]}
        degree = {"edges_a_node": means["edges"] / means["nodes"]} if with_graphs else {}
        part = "test" if is_test else "training and validation"
        rows.append({"sector": sector or None, "part": part, "documents": len(members), **means, **degree})
    return rows


def describe_trials(by_fold: Sequence[list[Trial]]) -> list[dict[str, Any]]:
    """Every setting that was tried. The test figures had no part in the choice."""
    described = []
    for trials in by_fold:
        chosen = best_trial(trials)
        for trial in trials:
            split, values = (
                trial.fold.split,
                trial.setting.values() if trial.setting else trial.runs[0].chosen,
            )
            row = {
                "fold": trial.fold.name,
                "setting": values,
                "chosen": trial is chosen,
                "diverged": not trial.runs,
            }
            if trial.runs:
                row["validation"] = vars(score(split.targets(split.validation), trial.validation))
                row["test"] = vars(score(split.targets(split.test), trial.test))
                row["test_spread"] = float(np.ptp(trial.test, axis=0).max())
            row["runs"] = [
                {
                    "seconds": round(run.seconds, 1),
                    "device": run.device,
                    "best_epoch": best_epoch(run.history)["epoch"] if run.history else None,
                    "epochs": run.history,
                }
                for run in trial.runs
            ]
            described.append(row)
    return described


def describe_machine() -> dict[str, Any]:
    packages = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            packages[name] = version(name)
    return {
        "packages": packages,
        "machine": f"{platform.system()} {platform.machine()}, threads: {torch.get_num_threads()}",
    }
