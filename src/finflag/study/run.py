"""One split, every method, one folder of results."""

import dataclasses
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from finflag.baselines.majority import majority
from finflag.baselines.tfidf import tfidf
from finflag.classifier import Day, FlagClassifier
from finflag.documents.omissions import Omission
from finflag.files import OutputFolder
from finflag.market.labels import LabelRule
from finflag.model import Model
from finflag.progress import log
from finflag.scoring import example_probabilities, probability_columns
from finflag.spreadsheet import to_csv
from finflag.training.dataset import Example, as_date, build_dataset
from finflag.training.loop import best_epoch
from finflag.training.metrics import Metrics, score
from finflag.training.splits import Split, split_dataset

RESULTS_VERSION = 1
_BASELINES = {"tfidf": tfidf, "majority": majority}


@dataclass(frozen=True, kw_only=True)
class Study:
    metrics: dict[str, Metrics]  # on the test documents, by method
    predictions: pl.DataFrame
    classifier: FlagClassifier
    omissions: list[Omission]


def run_study(
    calls: Any,
    output: str | Path,
    *,
    prices: Any = None,
    rule: LabelRule | None = None,
    test_from: Day = None,
    test_until: Day = None,
    classifier: FlagClassifier | None = None,
    overwrite: bool = False,
) -> Study:
    """Train FLAG and the baselines on the older calls, test them on the newer, and write to ``output``.

    ``classifier`` gives FLAG's settings, and is not changed. A study that was stopped resumes.
    """
    folder = OutputFolder(Path(output), ("model", "predictions.csv", "results.json"))
    folder.check(overwrite=overwrite)
    flag = clone(classifier or FlagClassifier())
    started = time.monotonic()
    dataset = build_dataset(flag.corpus(calls), prices=prices, rule=rule, until=as_date(test_until))
    split = split_dataset(dataset, test=True, test_from=as_date(test_from), seed=flag.seed)
    log.info(
        "%d to train on, %d to validate, %d to test", *map(len, (split.train, split.validation, split.test))
    )
    with flag.fitting(split):
        found = {"flag": example_probabilities(flag.model_, split.test)}
        seconds = {"flag": time.monotonic() - started}
        for name, baseline in _BASELINES.items():
            started = time.monotonic()
            found[name] = baseline(split)
            seconds[name] = time.monotonic() - started
        metrics = {name: score(split.targets(split.test), each) for name, each in found.items()}
        predictions = _predictions(split, found)
        methods = {name: vars(metrics[name]) | {"seconds": round(seconds[name], 1)} for name in found}
        with folder.staged(overwrite=overwrite) as staging:
            flag.save(staging / "model")
            (staging / "predictions.csv").write_text(to_csv(predictions), encoding="utf-8")
            results = json.dumps(_results(split, flag.model_, methods), indent=2, default=str)
            (staging / "results.json").write_text(results + "\n", encoding="utf-8")
    return Study(metrics=metrics, predictions=predictions, classifier=flag, omissions=split.omissions)


def _predictions(split: Split, found: dict[str, np.ndarray]) -> pl.DataFrame:
    columns: dict[str, Any] = {
        "id": [example.call.id for example in split.test],
        "label": [example.label for example in split.test],
    }
    for name, probabilities in found.items():
        columns |= probability_columns(name, probabilities, split.classes)
    return pl.DataFrame(columns)


def _describe(split: Split, examples: Sequence[Example]) -> dict[str, Any]:
    dates = [example.call.date for example in examples if example.call.date]
    return {
        "documents": len(examples),
        "by_class": np.bincount(split.targets(examples), minlength=len(split.classes)).tolist(),
        "first_date": min(dates, default=None),
        "last_date": max(dates, default=None),
    }


def _results(split: Split, model: Model, methods: dict[str, Any]) -> dict[str, Any]:
    parts = {"train": split.train, "validation": split.validation, "test": split.test}
    return {
        "version": RESULTS_VERSION,
        "methods": methods,
        "classes": split.classes,
        "label_rule": split.label_rule,
        "split": {"by_date": split.by_date} | {name: _describe(split, part) for name, part in parts.items()},
        "settings": dataclasses.asdict(model.preset) | {"seed": model.record.seed},
        "training": {"best_epoch": best_epoch(model.record.history)["epoch"], "epochs": model.record.history},
        "left_out": [omission._asdict() for omission in split.omissions],
        "packages": {name: version(name) for name in ("finflag", "torch", "onnxruntime", "scikit-learn")},
    }
