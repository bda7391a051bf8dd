"""Calls with their labels, each counted once, and a reason for every call that is left out."""

import dataclasses
import datetime
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from finflag.archive import fingerprint
from finflag.documents.call import Call
from finflag.documents.corpus import Corpus, usual_spellings
from finflag.documents.document import Document
from finflag.documents.duplicates import DuplicateFinder, Signature
from finflag.documents.omissions import Omission, nothing_readable, read_each, report_omissions, unreadable
from finflag.documents.tickers import ticker_key
from finflag.errors import InputError
from finflag.market.labels import LabelRule, label_calls
from finflag.market.prices import Prices, as_prices
from finflag.progress import track

MARKETS = "SPY", "^GSPC", "^SPX"


@dataclass(frozen=True, kw_only=True)
class Example:
    """A labelled call. ``window`` spans the days that the label depends on, and the call's own."""

    call: Call
    label: Any
    window: tuple[datetime.date, datetime.date] | None
    move: float | None = None
    own_move: float | None = None  # Less the market's, where the prices hold that.
    marks: tuple[str, ...] = ()  # By which a model knows the document again.
    digest: str = ""  # Changes with anything that a method could read of the document.
    words: int = 0
    place: int = 0  # In the corpus.


def in_reading_order(examples: Iterable[Example]) -> list[Example]:
    """As they lie in their files, which is several times faster to read than by date."""
    return sorted(examples, key=lambda example: example.place)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    examples: list[Example]
    omissions: list[Omission]
    label_rule: dict[str, Any] | None  # None where the labels were given


def _given(calls: Sequence[Call], labels: Sequence[Any]) -> Iterator[Example | Omission]:
    for call, label in zip(calls, labels, strict=True):
        if label is None or label != label:
            yield Omission(call.id, "no label: the label is empty")
        else:
            yield Example(call=call, label=label, window=(call.date, call.date) if call.date else None)


def _market(prices: Prices) -> str | None:
    tickers = set(prices.closes["ticker"].unique())
    return next((name for name in MARKETS if ticker_key(name) in tickers), None)


def _from_prices(calls: Sequence[Call], prices: Prices, rule: LabelRule) -> Iterator[Example | Omission]:
    # Copies are told apart once they are read: the first may have no text.
    labels = label_calls(calls, prices, rule, repeats=True)
    own_moves = labels["return"]
    if rule.index is None and (market := _market(prices)):
        relative = label_calls(calls, prices, dataclasses.replace(rule, index=market), repeats=True)
        own_moves = relative["return"].fill_null(own_moves)
    for call, row, own in zip(calls, labels.iter_rows(named=True), own_moves, strict=True):
        if row["reason"]:
            yield Omission(call.id, row["reason"])
        else:
            window = min(row["window_start"], row["date"]), row["window_end"]
            yield Example(call=call, label=row["label"], window=window, move=row["return"], own_move=own)


def _column_labels(calls: Sequence[Call]) -> list[Any]:
    """Whole numbers stay numbers, so that classes sort as numbers do."""
    labels = [call.label for call in calls]
    if not any(labels):
        raise InputError("there is nothing to predict: give --prices, or a table with a label column")
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels if label)
    return [int(label) if label and whole else label for label in labels]


def _aligned(corpus: Corpus, labels: Iterable[Any]) -> list[Any]:
    """The labels of the readable documents, as plain Python values."""
    values = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if len(values) != len(corpus.ids):
        raise InputError(f"there are {len(corpus.ids)} documents but {len(values)} labels")
    values = [int(label) if isinstance(label, float) and label.is_integer() else label for label in values]
    kinds = {type(label) for label in values if label is not None and label == label}
    if len(kinds) > 1 or not kinds <= {int, bool, str}:
        raise InputError("labels must be all whole numbers or all strings")
    usual = usual_spellings(values)
    by_id = {name: usual.get(label, label) for name, label in zip(corpus.ids, values, strict=True)}
    return [by_id[call.id] for call in corpus.calls]


def _described(example: Example, document: Document, place: int) -> Example:
    """The marks are fingerprints of the text and, where they decide the label, of the ticker and date."""
    call, words = example.call, document.text.split()
    day = [(ticker_key(call.ticker), call.date)] if example.move is not None and call.ticker else []
    marks = tuple(fingerprint(part)[:16] for part in (" ".join(words), *day))
    digest = fingerprint(document.digest(), call.ticker, call.date, *call.inputs)
    return dataclasses.replace(example, marks=marks, digest=digest, words=len(words), place=place)


def build_dataset(
    corpus: Corpus,
    *,
    labels: Iterable[Any] | None = None,
    prices: Any = None,
    rule: LabelRule | None = None,
    until: datetime.date | None = None,
    before_reading: Callable[[Sequence[Call]], object] = lambda calls: None,
) -> Dataset:
    """Label the calls up to ``until``: by ``labels``, else by ``prices``, else by their column.

    ``before_reading`` is shown the labelled calls before the long pass over their texts.
    """
    if prices is None and rule not in (None, LabelRule()):
        raise InputError("--horizon, --relative-to and --tradable need --prices")
    if prices is not None and labels is not None:
        raise InputError("give labels or prices, not both")
    rule = rule or LabelRule()
    omissions = unreadable(corpus)
    if not corpus.calls:
        raise nothing_readable(omissions)
    if prices is None:
        entries = _given(
            corpus.calls, _column_labels(corpus.calls) if labels is None else _aligned(corpus, labels)
        )
    else:
        entries = _from_prices(corpus.calls, as_prices(prices), rule)
    candidates = {}
    for entry in entries:
        if isinstance(entry, Omission):
            omissions.append(entry)
        elif until and entry.call.date and entry.call.date > until:
            omissions.append(Omission(entry.call.id, f"after the last date asked for: {entry.call.date}"))
        else:
            candidates[entry.call.id] = entry

    calls = [each.call for each in candidates.values()]
    before_reading(calls)
    read = [
        (_described(candidates[call.id], document, place), Signature.of(document))
        for place, (call, document) in enumerate(read_each(track(calls, "Reading", len(calls)), omissions))
    ]
    # Of two copies the older is kept, so that a call is never tested on after its own date has passed.
    finder, examples = DuplicateFinder(), []
    for example, signature in sorted(read, key=lambda each: each[0].call.date or datetime.date.max):
        if twin := finder.original(example.call, signature, own_label=prices is None):
            omissions.append(Omission(example.call.id, f"duplicate: the same as {twin}"))
        else:
            examples.append(example)
    if not examples:
        report_omissions(omissions)
        raise InputError(
            f"no document has both a text and a label ({omissions[0].id}: {omissions[0].reason})"
        )
    label_rule = None if prices is None else dataclasses.asdict(rule)
    return Dataset(examples=examples, omissions=omissions, label_rule=label_rule)
