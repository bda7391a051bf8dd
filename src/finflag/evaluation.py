"""How good a model's predictions are, on documents that it has not seen."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from finflag.documents.corpus import Corpus
from finflag.documents.omissions import Omission
from finflag.errors import InputError
from finflag.model import Model
from finflag.scoring import example_probabilities
from finflag.training.dataset import Dataset, Example, in_reading_order
from finflag.training.metrics import Metrics, score
from finflag.training.splits import class_numbers

_VALIDATED = (
    "the documents that chose the model's epoch and calibrated it, as they scored then, with any history"
)


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    scored_on: str
    omissions: list[Omission]


def _as_validated(model: Model, examples: Sequence[Example]) -> Metrics:
    """The word path has since learnt their labels, so scoring them again would flatter it."""
    kept = model.record.validated_on
    found = [next(kept[mark] for mark in example.marks if mark in kept) for example in examples]
    return score(class_numbers(examples, model.record.classes), np.array(found))


def evaluate(
    model: Model,
    dataset: Dataset,
    *,
    history: Corpus | None = None,
    test_from: datetime.date | None = None,
    include_seen: bool = False,
) -> Evaluation:
    """Score the documents that the model has not seen; where there are none, those it was validated on."""
    omissions, examples = list(dataset.omissions), dataset.examples

    def without(unwanted: Callable[[Example], bool], reason: str) -> list[Example]:
        omissions.extend(Omission(example.call.id, reason) for example in examples if unwanted(example))
        return [example for example in examples if not unwanted(example)]

    if test_from:
        examples = without(
            lambda each: not each.call.date or each.call.date < test_from, "before the test period"
        )
        if not examples:
            raise InputError(f"no labelled document is dated {test_from} or later")
    scored_on = "all documents, seen in training or not"
    if not include_seen:
        trained, validated = set(model.record.trained_on), set(model.record.validated_on)
        examples = without(lambda each: not trained.isdisjoint(each.marks), "seen in training")
        if not examples:
            raise InputError(
                "the model was trained on all these documents; --include-seen scores them anyway"
            )
        if not any(validated.isdisjoint(example.marks) for example in examples):
            return Evaluation(_as_validated(model, examples), _VALIDATED, omissions)
        examples = without(lambda each: not validated.isdisjoint(each.marks), "seen in validation")
        scored_on = "documents that the model has not seen"
    examples = in_reading_order(examples)
    targets = class_numbers(examples, model.record.classes)
    return Evaluation(score(targets, example_probabilities(model, examples, history)), scored_on, omissions)
