"""A study's trials as the contents of ``results.json`` and ``predictions.csv``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from finflag.market.labels import LabelRule, label_calls
from finflag.market.prices import Prices
from finflag.scoring import probability_columns
from finflag.study.bootstrap import SAMPLES, Bootstrap
from finflag.study.comparison import Figures, compare, compare_groups, curves, quintiles
from finflag.study.description import describe_fold, describe_trials
from finflag.study.folds import Fold
from finflag.study.methods import FLAG_ON_TEXT, METHODS
from finflag.study.runs import Trial, best_trial
from finflag.study.verdict import verdict
from finflag.training.metrics import score

RESULTS_VERSION = 1


class Outcome:
    """The test documents of all folds together, each scored by the setting that its fold chose.

    The others are set against the first method. If that is FLAG with the user's ``numbers``, which no other
    method has, they are set against FLAG without them.
    """

    def __init__(
        self,
        folds: Sequence[Fold],
        trials: Mapping[str, list[list[Trial]]],
        prices: Prices | None,
        *,
        numbers: bool,
    ) -> None:
        self.reference = FLAG_ON_TEXT if numbers else next(iter(trials))
        self.methods = {name: METHODS[name] for name in trials}
        if numbers:
            on_text = [[trial.on_text_alone() for trial in each] for each in trials["flag"]]
            trials = {"flag": trials["flag"], FLAG_ON_TEXT: on_text, **trials}
            flag = METHODS["flag"]
            self.methods |= {"flag": replace(flag, title="FLAG with your numbers"), FLAG_ON_TEXT: flag}
        self.folds, self.trials = folds, trials
        self.split = folds[-1].split
        self.chosen = {name: [best_trial(each) for each in by_fold] for name, by_fold in trials.items()}
        self.tested = [example for fold in folds for example in fold.split.test]
        self.targets = self.split.targets(self.tested)
        self.fold_numbers = np.repeat(np.arange(len(folds)), [len(fold.split.test) for fold in folds])
        self.found = {name: np.vstack([trial.test for trial in each]) for name, each in self.chosen.items()}
        self.returns = self._returns(prices) if prices else None

    def _returns(self, prices: Prices) -> pl.DataFrame:
        rule, calls = LabelRule(**self.split.label_rule or {}), [example.call for example in self.tested]
        kinds = {"reaction_return": False, "tradable_return": True}
        return pl.DataFrame(
            {
                name: label_calls(calls, prices, replace(rule, tradable=each))["return"]
                for name, each in kinds.items()
            }
        )

    def predictions(self) -> pl.DataFrame:
        calls = [example.call for example in self.tested]
        columns: dict[str, Any] = {
            "id": [call.id for call in calls],
            "label": [each.label for each in self.tested],
        }
        for name, probabilities in self.found.items():
            columns |= probability_columns(name, probabilities, self.split.classes)
        for name in ("ticker", "date", "sector"):
            if any(values := [getattr(call, name) for call in calls]):
                columns[name] = values
        if len(self.folds) > 1:
            columns["fold"] = [self.folds[number].name for number in self.fold_numbers.tolist()]
        return pl.DataFrame(columns).hstack([] if self.returns is None else self.returns)

    def _details(self, name: str, bootstrap: Bootstrap) -> dict[str, Any]:
        chosen, method, found = self.chosen[name], self.methods[name], self.found[name]
        sizes = [len(trial.fold.split.validation) for trial in chosen]
        by_seed = zip(*(trial.runs for trial in chosen), strict=True)
        return {
            "title": method.title,
            "is_baseline": method.is_baseline,
            "seconds": round(
                sum(run.seconds for each in self.trials[name] for trial in each for run in trial.runs), 1
            ),
            "validation_loss": float(np.average([trial.validation_loss for trial in chosen], weights=sizes)),
            "by_seed": [
                vars(score(self.targets, np.vstack([run.test for run in runs]), self.fold_numbers))
                for runs in by_seed
            ],
            **curves(self.targets, found, self.fold_numbers),
            "quintiles": None
            if self.returns is None or name == "majority"
            else quintiles(bootstrap, found[:, -1], self.returns),
            "ablation": self._ablation(name, bootstrap),
            "trials": describe_trials(self.trials[name]),
        }

    def _ablated(self, name: str) -> dict[str, np.ndarray]:
        """Those that every fold has, and that differ from the whole and from each other."""
        trials, distinct = self.chosen[name], {"": self.found[name]}
        for title in trials[0].runs[0].ablation:
            if all(title in trial.runs[0].ablation for trial in trials):
                found = np.vstack([trial.ablated(title) for trial in trials])
                if not any(np.array_equal(found, each) for each in distinct.values()):
                    distinct[title] = found
        return {title: each for title, each in distinct.items() if title}

    def _ablation(self, name: str, bootstrap: Bootstrap) -> Figures:
        """The method with only some of its paths, weighed anew on validation."""
        ablated = self._ablated(name)
        compared = compare(bootstrap, {name: self.found[name], **ablated}, name) if ablated else {}
        return {title: compared[title] for title in ablated}

    def results(self) -> dict[str, Any]:
        horizon = LabelRule(**self.split.label_rule or {}).days
        bootstrap = Bootstrap(self.tested, self.targets, self.fold_numbers, horizon=horizon)
        methods = {
            name: each | self._details(name, bootstrap)
            for name, each in compare(bootstrap, self.found, self.reference).items()
        }
        by_group = partial(compare_groups, bootstrap, self.found, self.reference)
        return {
            "version": RESULTS_VERSION,
            "verdict": verdict(methods, self.reference, bootstrap, priced=self.returns is not None),
            "reference": self.reference,
            "methods": methods,
            "by_sector": by_group(lambda example: example.call.sector),
            "by_year": by_group(lambda example: example.call.date and example.call.date.year),
            "bootstrap": {"samples": SAMPLES, "clusters": bootstrap.clusters, "unit": bootstrap.unit},
            "classes": self.split.classes,
            "label_rule": self.split.label_rule,
            "folds": list(map(describe_fold, self.folds)),
        }
