"""What drives FLAG on the test documents: its best and worst cases (Table XI), and patterns by sector."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from finflag.explain.attribution import Explainer
from finflag.explanation import Explanation, explain_call
from finflag.model import Model
from finflag.progress import track
from finflag.study.results import Outcome

EXPLAINED = 160
_FEWEST_A_SECTOR = 40
_SENTENCES_A_CASE = 5
_LISTED = 8


def _direction(explanation: Explanation) -> int:
    return 1 if explanation.prediction == explanation.target else -1


def _case(explanation: Explanation, label: Any) -> dict[str, Any]:
    call, top = explanation.call, explanation.top(_direction(explanation), _SENTENCES_A_CASE)
    return {
        "id": call.id,
        "ticker": call.ticker,
        "date": call.date,
        "label": label,
        **{name: getattr(explanation, name) for name in ("prediction", "target", "probability")},
        "sentences": [sentence.summary() for sentence in top],
    }


def _pushes(explanation: Explanation) -> pl.DataFrame:
    """How far each section, role, speaker and concept of one document pushed towards its prediction."""
    rows = []
    for each in explanation.sentences:
        speaker = (
            each.speaker
            and each.role != "operator"
            and ", ".join(filter(None, [each.speaker, explanation.call.ticker]))
        )
        names = {"sections": each.section, "roles": each.role, "speakers": speaker}
        rows += [(kind, name, each.score) for kind, name in names.items() if name]
        rows += [
            ("concepts", node.label, score)
            for node, score in zip(each.graph.nodes, each.node_scores, strict=True)
            if not node.constant
        ]
    table = pl.DataFrame(rows, {"kind": pl.String, "name": pl.String, "push": pl.Float64}, orient="row")
    return table.group_by("kind", "name", maintain_order=True).agg(
        pl.col("push").sum() * _direction(explanation)
    )


def _drivers(pushes: list[pl.DataFrame]) -> dict[str, Any]:
    """The mean push a document, in log-odds. A concept or a speaker must recur to be a pattern."""
    totals = pl.concat(pushes).group_by("kind", "name", maintain_order=True)
    table = totals.agg(pl.col("push").sum() / len(pushes), documents=pl.len()).sort(
        "push", descending=True, maintain_order=True
    )
    recurring = table.filter(
        pl.col("kind").is_in(["sections", "roles"]) | ((pl.col("documents") > 1) & (pl.col("push") > 0))
    )
    kinds = "sections", "roles", "speakers", "concepts"
    return {"documents": len(pushes)} | {
        kind: recurring.filter(kind=kind).drop("kind").head(_LISTED).to_dicts() for kind in kinds
    }


def find_patterns(outcome: Outcome, models: Sequence[Model]) -> list[dict[str, Any]]:
    """One entry a sector, from a seeded sample of its documents. ``models`` has each fold's first seed."""
    found = np.vstack([trial.runs[0].test for trial in outcome.chosen["flag"]])
    rightness = found[np.arange(len(found)), outcome.targets]
    sectors = defaultdict(list)
    for number, example in enumerate(outcome.tested):
        sectors[example.call.sector or ""].append(number)

    def explain(number: int) -> Explanation:
        """With the study's own prediction, which had the company's earlier calls."""
        alone = explain_call(models[outcome.fold_numbers[number]], outcome.tested[number].call, Explainer())
        classes = outcome.split.classes
        probability = float(found[number, classes.index(alone.target)])
        return replace(alone, prediction=classes[found[number].argmax()], probability=probability)

    entries = []
    for sector, members in sorted(sectors.items()):
        sample = random.Random(0).sample(
            members, min(len(members), max(EXPLAINED // len(sectors), _FEWEST_A_SECTOR))
        )
        pushes = defaultdict(list)
        for number in track(
            sorted(sample, key=lambda each: outcome.tested[each].place), "Explaining", len(sample)
        ):
            explanation = explain(number)
            is_right = explanation.prediction == outcome.tested[number].label
            pushes["right" if is_right else "wrong"].append(_pushes(explanation))
        ends = {"best": max(members, key=rightness.item), "worst": min(members, key=rightness.item)}
        cases = {name: _case(explain(number), outcome.tested[number].label) for name, number in ends.items()}
        drivers = {name: _drivers(pushes[name]) if name in pushes else None for name in ("right", "wrong")}
        entries.append({"sector": sector or None, **cases, **drivers})
    return entries
