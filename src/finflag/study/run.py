"""The whole of a study: label, split, run every method, and write one folder of results."""

import json
import re
import time
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
from sklearn.base import clone

from finflag.archive import fingerprint
from finflag.baselines.material import Material
from finflag.classifier import FlagClassifier
from finflag.devices import find_device
from finflag.documents.corpus import Corpus, ReadOptions, as_path
from finflag.documents.dates import as_date
from finflag.documents.omissions import Omission, report_omissions
from finflag.errors import InputError
from finflag.files import OutputFolder
from finflag.graphs.forecast import forecast
from finflag.graphs.store import Store
from finflag.market.labels import LabelRule
from finflag.market.prices import as_prices
from finflag.model import Model, Record, restored_network
from finflag.paths.combination import Combination
from finflag.paths.numbers import check_inputs
from finflag.progress import log
from finflag.reports.study_page import study_page
from finflag.spreadsheet import to_csv
from finflag.study.description import describe_corpus, describe_machine
from finflag.study.experiment import Experiment
from finflag.study.folds import make_folds
from finflag.study.methods import METHODS
from finflag.study.patterns import find_patterns
from finflag.study.results import Outcome
from finflag.study.runs import Runner, Trial
from finflag.team import team
from finflag.training.dataset import build_dataset
from finflag.training.presets import find_preset
from finflag.workflow import Day


@dataclass(frozen=True, kw_only=True)
class Study:
    results: dict[str, Any]  # as in results.json
    predictions: pl.DataFrame
    omissions: list[Omission]


def _of_sectors(corpus: Corpus, experiment: Experiment) -> tuple[Corpus, list[Omission]]:
    wanted = experiment.choose_sectors({call.sector for call in corpus.calls})
    others = [
        Omission(call.id, f"another sector: {call.sector}")
        for call in corpus.calls
        if call.sector not in wanted
    ]
    return replace(corpus, calls=tuple(call for call in corpus.calls if call.sector in wanted)), others


def _model(trial: Trial, material: Material, flag: FlagClassifier) -> Model:
    """That of the first seed."""
    assert trial.setting is not None
    run, (architecture, schedule) = trial.runs[0], trial.setting
    record = Record.of(
        trial.fold.split,
        material.graphs,
        schedule,
        run.history,
        run.validation,
        seed=flag.seed,
        graph_source=flag.graph_source(),
    )
    network = restored_network(run.weights, architecture, material.preparer.device)
    combination = Combination.restored(run.weights, run.combination)
    return Model(network=network, combination=combination, preparer=material.preparer, record=record)


def _model_folders(outcome: Outcome, models: list[Model]) -> dict[str, Model]:
    """The newest model of each sector, or of all."""
    newest = {fold.sector: model for fold, model in zip(outcome.folds, models, strict=False)}
    return {
        "-".join([str(number), *re.findall(r"\w+", sector.lower())])[:60] if sector else "": model
        for number, (sector, model) in enumerate(newest.items(), 1)
    }


def _write(folder: OutputFolder, files: dict[str, str], models: dict[str, Model], *, overwrite: bool) -> None:
    with folder.staged(overwrite=overwrite) as staging:
        (staging / "model").mkdir()  # Even with none to put there, an earlier study's must go.
        for name, model in models.items():
            model.save(staging / "model" / name)
        for name, content in files.items():
            (staging / name).write_text(content, encoding="utf-8")
    if not models:
        (folder.path / "model").rmdir()


def run_study(
    calls: Any,
    output: str | Path,
    *,
    prices: Any = None,
    rule: LabelRule | None = None,
    test_from: Day = None,
    test_until: Day = None,
    experiment: Experiment | None = None,
    classifier: FlagClassifier | None = None,
    overwrite: bool = False,
) -> Study:
    """Train each method on the older calls, test it on the newer, and write the results to ``output``.

    ``classifier`` gives FLAG's settings, and is not changed. A study that was stopped does the runs it lacks.
    """
    started = time.monotonic()
    folder = OutputFolder(Path(output), ("model", "predictions.csv", "report.html", "results.json"))
    folder.check(overwrite=overwrite)
    flag, experiment = clone(classifier or FlagClassifier()), experiment or Experiment()
    first_day, last_day = as_date(test_from), as_date(test_until)
    grids = {
        name: experiment.settings(name, find_preset(flag.preset), flag.epochs) for name in experiment.names
    }
    if flag.input_columns and "flag" not in grids:
        raise InputError("--inputs go into FLAG, so flag must be among the --methods")
    sources = {METHODS[name].reads for name in grids}
    on_graphs = "graphs" in sources
    corpus, omissions = _of_sectors(flag.corpus(calls), experiment)
    prices = None if prices is None else as_prices(prices)
    preparer = cache(flag.preparer)
    dataset = build_dataset(
        corpus,
        prices=prices,
        rule=rule,
        until=last_day,
        before_reading=lambda calls: on_graphs and forecast(preparer(), calls),
    )
    folds, left_out = make_folds(dataset, experiment, test_from=first_day, seed=flag.seed)
    omissions += left_out
    report_omissions(omissions)
    for fold in folds:
        check_inputs(fold.split, flag.input_columns)
        sizes = map(len, (fold.split.train, fold.split.validation, fold.split.test))
        log.info("%s: %d to train on, %d to validate, %d to test", fold.name.capitalize(), *sizes)

    used = {example.call.id: example for fold in folds for example in fold.split.examples}
    material = Material(list(used.values()), preparer)
    runner = Runner(
        material=material,
        store=Store(flag.store),
        device=find_device(flag.device),
        seeds=range(flag.seed, flag.seed + experiment.seeds),
        inputs=flag.input_columns,
    )
    # The cheapest go first, so that a mistake shows early.
    trials = {name: [runner.trials(name, fold, grids[name]) for fold in folds] for name in reversed(grids)}
    outcome = Outcome(folds, {name: trials[name] for name in grids}, prices, numbers=bool(flag.input_columns))
    models = [_model(trial, material, flag) for trial in outcome.chosen.get("flag", [])]
    settings = {
        "calls": path.name if (path := as_path(calls)) else None,
        "reading": {name: value for name, value in vars(flag.reading or ReadOptions()).items() if value},
        "prices": prices and "; ".join(prices.notes_to_share()),
        **asdict(experiment),
        "methods": experiment.names,
        "preset": flag.preset if isinstance(flag.preset, str) else "custom",
        "inputs": flag.input_columns,
        "epochs": flag.epochs,
        "seed": flag.seed,
        "test_from": first_day,
        "test_until": last_day,
        **(preparer().description() if sources != {"text"} else {}),
        "graph_source": flag.graph_source(),
        "documents_fingerprint": fingerprint([fold.split.contents() for fold in folds]),
    }
    results = outcome.results() | {
        "corpus": describe_corpus(material, outcome.tested, with_graphs=on_graphs),
        "explanations": find_patterns(outcome, models) if models else None,
        "left_out": [omission._asdict() for omission in omissions],
        "settings": settings,
        **describe_machine(),
        "seconds": round(time.monotonic() - started, 1),
    }
    text = json.dumps(results, indent=1, default=str, ensure_ascii=False) + "\n"
    study = Study(results=json.loads(text), predictions=outcome.predictions(), omissions=omissions)
    if team().leads:
        files = {
            "predictions.csv": to_csv(study.predictions),
            "report.html": study_page(study.results),
            "results.json": text,
        }
        _write(folder, files, _model_folders(outcome, models), overwrite=overwrite)
    return study
