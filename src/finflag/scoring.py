"""A model applied to documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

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
from finflag.training.dataset import Example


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


def warn_of_short(model: Model, ids: Sequence[str], lengths: Sequence[int]) -> None:
    if short := [
        name for name, length in zip(ids, lengths, strict=True) if model.record.is_far_shorter(length)
    ]:
        subject = short[0] + (f" and {len(short) - 1} more are" if len(short) > 1 else " is")
        line = "%s far shorter than the model's training documents (%d sentences), so the score says little"
        log.warning(line, subject, model.record.usual_sentences)


class Scored[Result](NamedTuple):
    call: Call
    key: str  # The same for two copies of a text.
    voices: bytes  # One a sentence.
    result: Result


def _each[Result](
    model: Model, calls: Sequence[Call], work: Callable[[Prepared], Result], omissions: list[Omission]
) -> list[Scored[Result]]:
    forecast(model.preparer, calls)
    return [
        Scored(call, each.key, each.voices.tobytes(), work(each))
        for call, each in prepare_calls(model.preparer, calls, omissions)
    ]


def _apply[Result](
    model: Model, corpus: Corpus, work: Callable[[Prepared], Result]
) -> tuple[list[Scored[Result]], list[Omission]]:
    """The readable documents, and the rest."""
    omissions = unreadable(corpus)
    if not (found := _each(model, corpus.calls, work, omissions)):
        raise nothing_readable(omissions)
    warn_of_short(model, [each.call.id for each in found], [len(each.voices) for each in found])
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
    known = {(each.key, each.voices): each.result for each in own}

    def scores(prepared: Prepared) -> Scores:
        return known.get((prepared.key, prepared.voices.tobytes())) or model.text_scores(prepared)

    past = _each(model, [history.calls[column] for column in wanted], scores, omissions)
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
