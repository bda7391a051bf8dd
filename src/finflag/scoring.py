"""A model applied to documents: predictions, and how good they are."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl
import torch

from finflag.documents.call import Call
from finflag.documents.columns import listing
from finflag.documents.corpus import Corpus
from finflag.documents.omissions import Omission, nothing_readable, report_omissions, unreadable
from finflag.errors import InputError
from finflag.graphs.forecast import forecast
from finflag.graphs.preparation import Prepared
from finflag.graphs.stored_graphs import prepare_calls
from finflag.model import Model
from finflag.paths.blend import Scores
from finflag.paths.combination import NUMBERS
from finflag.paths.history import Memory
from finflag.progress import log
from finflag.training.dataset import Dataset, Example, in_reading_order
from finflag.training.metrics import Metrics, score
from finflag.training.splits import class_numbers

Result = TypeVar("Result")

_VALIDATED = (
    "the documents that chose the model's epoch and calibrated it, as they scored then, with any history"
)


def probability_columns(name: str, found: np.ndarray, classes: Sequence[Any]) -> dict[str, np.ndarray]:
    """With two classes one column, the second class's. With more, ``name_class`` for each."""
    if len(classes) == 2:
        return {name: found[:, 1]}
    return {f"{name}_{each}": column for each, column in zip(classes, found.T, strict=True)}


@dataclass(frozen=True)
class Predictions:
    """``table`` has ``id``, ``prediction`` and ``probability``; ``omissions`` has the other documents."""

    table: pl.DataFrame
    omissions: list[Omission]


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    scored_on: str
    omissions: list[Omission]


def warn_of_short(model: Model, ids: Sequence[str], lengths: Sequence[int]) -> None:
    if short := [
        name for name, length in zip(ids, lengths, strict=True) if model.record.is_far_shorter(length)
    ]:
        subject = short[0] + (f" and {len(short) - 1} more are" if len(short) > 1 else " is")
        line = "%s far shorter than the model's training documents (%d sentences), so the score says little"
        log.warning(line, subject, model.record.usual_sentences)


class Scored(NamedTuple, Generic[Result]):
    call: Call
    key: str  # The same for two copies of a text.
    sentences: int
    result: Result


def _each(
    model: Model, calls: Sequence[Call], work: Callable[[Prepared], Result], omissions: list[Omission]
) -> list[Scored[Result]]:
    forecast(model.preparer, calls)
    return [
        Scored(call, each.key, len(each.voices), work(each))
        for call, each in prepare_calls(model.preparer, calls, omissions)
    ]


def _apply(
    model: Model, corpus: Corpus, work: Callable[[Prepared], Result]
) -> tuple[list[Scored[Result]], list[Omission]]:
    """The readable documents, and the rest."""
    omissions = unreadable(corpus)
    if not (found := _each(model, corpus.calls, work, omissions)):
        raise nothing_readable(omissions)
    warn_of_short(model, [each.call.id for each in found], [each.sentences for each in found])
    return found, omissions


def _stacked(found: Sequence[Scored[Scores]]) -> Scores:
    return (
        {name: np.vstack([each.result[name] for each in found]) for name in found[0].result} if found else {}
    )


def _past(model: Model, own: Sequence[Scored[Scores]], history: Corpus) -> list[Scored[Scores]]:
    """Only those of the history's calls that count for one of ``own`` are prepared."""
    if not model.combination.uses_history:
        log.warning(
            "This model does not use --history: it was trained without earlier calls, or they did not help"
        )
        return []
    omissions = unreadable(history)
    wanted = np.unique(Memory().weights([each.call for each in own], history.calls).indices)
    past = _each(model, [history.calls[column] for column in wanted], model.text_scores, omissions)
    report_omissions(omissions)
    return past


def all_scores(model: Model, own: Sequence[Scored[Scores]], history: Corpus | None) -> Scores:
    """The documents' text scores, with those of their numbers and of their companies' earlier calls."""
    calls, past = [each.call for each in own], _past(model, own, history) if history else []
    earlier = Memory().weights(calls, [each.call for each in past])
    rows, columns = earlier.nonzero()
    # A copy of the call under an earlier date is no history.
    earlier.data *= [own[row].key != past[column].key for row, column in zip(rows, columns, strict=True)]
    earlier.eliminate_zeros()
    scores = model.combination.completed(_stacked(own), calls, earlier, _stacked(past))
    if history and model.combination.uses_history:
        _report_lack(
            calls, earlier.getnnz(1) == 0, "no call in --history with the same ticker and an earlier date"
        )
    if NUMBERS in scores:
        _report_lack(
            calls, np.isnan(scores[NUMBERS][:, 0]), f"none of the inputs {listing(model.combination.inputs)}"
        )
    return scores


def _report_lack(calls: Sequence[Call], lacking: np.ndarray, what: str) -> None:
    if lacking.any():
        first = calls[int(lacking.argmax())].id
        log.info("Scored with %s: %d of %d (first: %s)", what, lacking.sum(), len(calls), first)


def class_probabilities(
    model: Model, corpus: Corpus, history: Corpus | None = None
) -> tuple[list[str], np.ndarray, list[Omission]]:
    found, omissions = _apply(model, corpus, model.text_scores)
    return (
        [each.call.id for each in found],
        model.combination.probabilities(all_scores(model, found, history)),
        omissions,
    )


@torch.inference_mode()
def _embed(model: Model, prepared: Prepared) -> np.ndarray:
    return model.network.embed(model.graph(prepared)).cpu().numpy()


def document_vectors(model: Model, corpus: Corpus) -> tuple[np.ndarray, list[Omission]]:
    found, omissions = _apply(model, corpus, lambda prepared: _embed(model, prepared))
    return np.vstack([each.result for each in found]), omissions


def example_probabilities(
    model: Model, examples: Sequence[Example], history: Corpus | None = None
) -> np.ndarray:
    """A row for each example. They have been read once already, so one that fails now is an error."""
    _, found, omissions = class_probabilities(
        model, Corpus(tuple(example.call for example in examples)), history
    )
    if omissions:
        raise InputError(f"{omissions[0].id} changed during the run: {omissions[0].reason}")
    return found


def predict(model: Model, corpus: Corpus, history: Corpus | None = None) -> Predictions:
    ids, found, omissions = class_probabilities(model, corpus, history)
    classes = model.record.classes
    columns = {"id": ids, "prediction": [classes[number] for number in found.argmax(1)]}
    return Predictions(pl.DataFrame(columns | probability_columns("probability", found, classes)), omissions)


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
