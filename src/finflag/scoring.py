"""A model applied to documents: predictions, and how good they are."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import torch

from finflag.documents.corpus import Corpus
from finflag.documents.omissions import Omission, nothing_readable, unreadable
from finflag.errors import InputError
from finflag.graphs.document_graph import DocumentGraph
from finflag.graphs.forecast import forecast
from finflag.graphs.stored_graphs import prepare_calls
from finflag.model import Model
from finflag.progress import log
from finflag.training.dataset import Dataset, Example, in_reading_order
from finflag.training.loop import probabilities
from finflag.training.metrics import Metrics, score
from finflag.training.splits import class_numbers

_FAR_SHORTER = 10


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
    usual = model.record.usual_sentences
    if short := [name for name, length in zip(ids, lengths, strict=True) if length * _FAR_SHORTER < usual]:
        subject = short[0] + (f" and {len(short) - 1} more are" if len(short) > 1 else " is")
        line = "%s far shorter than the model's training documents (%d sentences), so the score says little"
        log.warning(line, subject, usual)


def _apply(
    model: Model, corpus: Corpus, work: Callable[[DocumentGraph], np.ndarray]
) -> tuple[list[str], np.ndarray, list[Omission]]:
    """The ids of the readable documents, a row for each, and the rest."""
    omissions = unreadable(corpus)
    ids, rows, lengths = [], [], []
    forecast(model.preparer, corpus.calls)
    for call, prepared in prepare_calls(model.preparer, corpus.calls, omissions):
        ids.append(call.id)
        rows.append(work(model.graph(prepared)))
        lengths.append(len(prepared.voices))
    if not rows:
        raise nothing_readable(omissions)
    warn_of_short(model, ids, lengths)
    return ids, np.vstack(rows), omissions


def class_probabilities(model: Model, corpus: Corpus) -> tuple[list[str], np.ndarray, list[Omission]]:
    return _apply(model, corpus, lambda graph: probabilities(model.network, graph))


@torch.inference_mode()
def _embed(model: Model, graph: DocumentGraph) -> np.ndarray:
    return model.network.embed(graph).cpu().numpy()


def document_vectors(model: Model, corpus: Corpus) -> tuple[list[str], np.ndarray, list[Omission]]:
    return _apply(model, corpus, lambda graph: _embed(model, graph))


def example_probabilities(model: Model, examples: Sequence[Example]) -> np.ndarray:
    """A row for each example. They have been read once already, so one that fails now is an error."""
    _, found, omissions = class_probabilities(model, Corpus(tuple(example.call for example in examples)))
    if omissions:
        raise InputError(f"{omissions[0].id} changed during the run: {omissions[0].reason}")
    return found


def predict(model: Model, corpus: Corpus) -> Predictions:
    ids, found, omissions = class_probabilities(model, corpus)
    classes = model.record.classes
    columns = {"id": ids, "prediction": [classes[number] for number in found.argmax(1)]}
    return Predictions(pl.DataFrame(columns | probability_columns("probability", found, classes)), omissions)


def evaluate(
    model: Model, dataset: Dataset, *, test_from: datetime.date | None = None, include_seen: bool = False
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
        scored_on = "the documents that chose the model's epoch, as it has seen all the others"
        if any(validated.isdisjoint(example.marks) for example in examples):
            examples = without(lambda each: not validated.isdisjoint(each.marks), "seen in validation")
            scored_on = "documents that the model has not seen"
    examples = in_reading_order(examples)
    targets = class_numbers(examples, model.record.classes)
    return Evaluation(score(targets, example_probabilities(model, examples)), scored_on, omissions)
