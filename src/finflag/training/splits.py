"""Training, validation and test sets that share no call and no day of a label's window."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from finflag.documents.omissions import Omission
from finflag.errors import InputError
from finflag.training.dataset import Dataset, Example

HELD_OUT_SHARE = 0.2
_STEEPNESS = 1.5


@dataclass(frozen=True, kw_only=True)
class Split:
    train: list[Example]
    validation: list[Example]
    test: list[Example]
    classes: list[Any]
    by_date: bool
    omissions: list[Omission]
    label_rule: dict[str, Any] | None

    @property
    def examples(self) -> list[Example]:
        return self.train + self.validation + self.test

    def targets(self, examples: Sequence[Example]) -> np.ndarray:
        return class_numbers(examples, self.classes)

    def shares(self, examples: Sequence[Example]) -> np.ndarray:
        """Of each class. One that the examples lack counts as half a document."""
        counts = np.bincount(self.targets(examples), minlength=len(self.classes)).clip(min=0.5)
        return counts / counts.sum()

    def soft_targets(self, examples: Sequence[Example]) -> np.ndarray:
        """[examples, classes]: the label, or with prices a share of "up" that grows with the own move."""
        if not self.label_rule:
            return np.eye(len(self.classes))[self.targets(examples)]
        usual = np.abs(np.array([each.own_move for each in self.train], float)).mean()
        moves = np.array([each.own_move for each in examples], float)
        up = special.expit(_STEEPNESS * moves / max(usual, 1e-12))
        return np.stack([1 - up, up], 1)

    def contents(self, *, soft: bool = False) -> list[list[tuple[Any, ...]]]:
        """All that a method could learn from or be scored on, for naming a run."""
        parts = self.train, self.validation, self.test
        return [
            [(each.digest, each.label, each.move, *[each.own_move] * soft) for each in part] for part in parts
        ]


def class_numbers(examples: Sequence[Example], classes: Sequence[Any]) -> np.ndarray:
    """Each example's position in ``classes``. A label matches by its spelling, so ``"1"`` is ``1``."""
    numbers = {str(name).casefold(): number for number, name in enumerate(classes)}
    for example in examples:
        if str(example.label).casefold() not in numbers:
            raise InputError(
                f"{example.call.id}: the label {example.label} is none of the model's {list(classes)}"
            )
    return np.array([numbers[str(example.label).casefold()] for example in examples], np.int64)


def _date(example: Example) -> datetime.date:
    assert example.call.date is not None
    return example.call.date


def newest_start(examples: Sequence[Example], share: float = HELD_OUT_SHARE) -> datetime.date:
    """The first day of the newest ``share`` of dated examples, a day never being divided."""
    dates = sorted(example.call.date for example in examples if example.call.date)
    start = dates[-max(1, round(share * len(dates)))]
    return next((date for date in dates if date >= start and date > dates[0]), start)


def goes_by_date(examples: Sequence[Example]) -> bool:
    dates = [example.call.date for example in examples if example.call.date]
    return 2 * len(dates) > len(examples) and len(set(dates)) > 1


def _cut_by_date(
    examples: list[Example], start: datetime.date | float, name: str, omissions: list[Omission]
) -> tuple[list[Example], list[Example]]:
    """Before and from ``start``: a day, or the share to hold out."""
    dates = sorted(map(_date, examples))
    if not dates:
        return [], []
    if not isinstance(start, datetime.date):
        start = newest_start(examples, start)
    later = [example for example in examples if _date(example) >= start]
    if not later:
        raise InputError(
            f"no labelled document is dated {start} or later; they run from {dates[0]} to {dates[-1]}"
        )
    boundary = min(start, *(example.window[0] for example in later if example.window))
    earlier = []
    for example in examples:
        if example.window and example.window[1] < boundary:
            earlier.append(example)
        elif _date(example) < start:
            omissions.append(
                Omission(example.call.id, f"label window crosses a boundary: into the {name} period")
            )
    return earlier, later


def _cut_by_class(examples: list[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    by_class = defaultdict(list)
    for index in np.random.default_rng(seed).permutation(len(examples)):
        by_class[examples[index].label].append(examples[index])
    kept, held = [], []
    for members in by_class.values():
        count = min(max(1, round(share * len(members))), len(members) - 1)
        held += members[:count]
        kept += members[count:]
    return kept, held


def split_dataset(
    dataset: Dataset,
    *,
    test: bool,
    test_from: datetime.date | None = None,
    validation_share: float = HELD_OUT_SHARE,
    by_date: bool | None = None,
    seed: int = 0,
) -> Split:
    """Split by date where most documents have one; else at random, keeping the classes' shares."""
    omissions = list(dataset.omissions)
    dated = [example for example in dataset.examples if example.call.date]
    if test_from and not dated:
        raise InputError("--test-from needs dates, and no document has one")
    if by_date is None:
        by_date = bool(test_from) or goes_by_date(dataset.examples)
    if by_date:
        undated = (example.call.id for example in dataset.examples if not example.call.date)
        omissions += [Omission(name, "no date: the others are split by date") for name in undated]
        rest, tested = (
            _cut_by_date(dated, test_from or HELD_OUT_SHARE, "test", omissions) if test else (dated, [])
        )
        train, validation = _cut_by_date(rest, validation_share, "validation", omissions)
    else:
        rest, tested = (
            _cut_by_class(dataset.examples, HELD_OUT_SHARE, seed) if test else (dataset.examples, [])
        )
        train, validation = _cut_by_class(rest, validation_share, seed)
    classes = sorted({example.label for example in train + validation + tested})
    if len(classes) > max(2, len(dataset.examples) // 2):
        raise InputError(f"the labels have {len(classes)} different values, too many to be classes")
    if not train or not validation or (test and not tested):
        counts = (
            f"{len(train)} to train on, {len(validation)} to validate" + test * f", {len(tested)} to test"
        )
        raise InputError(f"too few labelled documents to split: {counts}")
    if len({example.label for example in train}) < 2:
        raise InputError(
            f"all {len(train)} training documents have the label {train[0].label}; two classes are needed"
        )
    return Split(
        train=train,
        validation=validation,
        test=tested,
        classes=classes,
        by_date=by_date,
        omissions=omissions,
        label_rule=dataset.label_rule,
    )
