"""The splits of a study: one, or one for each sector, each year, or both."""

import datetime
from dataclasses import dataclass, replace

from finflag.documents.omissions import Omission
from finflag.errors import InputError
from finflag.study.experiment import Experiment
from finflag.training.dataset import Dataset, Example
from finflag.training.splits import Split, goes_by_date, newest_start, split_dataset


@dataclass(frozen=True, kw_only=True)
class Fold:
    sector: str | None
    year: int | None
    split: Split

    @property
    def name(self) -> str:
        return ", ".join(str(part) for part in (self.sector, self.year) if part) or "all"


def _sectors(examples: list[Example], by_sector: bool) -> dict[str | None, list[Example]]:
    if not by_sector:
        return {None: examples}
    names = sorted({example.call.sector for example in examples if example.call.sector})
    if not names:
        raise InputError("--by-sector needs a table with a sector column")
    return {name: [example for example in examples if example.call.sector == name] for name in names}


def _years(examples: list[Example], start: datetime.date | None) -> list[int | None]:
    if start is None:
        raise InputError("--walk-forward needs dates, and most documents have none")
    dates = [example.call.date for example in examples if example.call.date]
    return [*sorted({date.year for date in dates if date >= start})] or [start.year]


def make_folds(
    dataset: Dataset, experiment: Experiment, *, test_from: datetime.date | None, seed: int
) -> tuple[list[Fold], list[Omission]]:
    """The folds, and why each of the other documents is in none. No document is tested twice."""
    examples = dataset.examples
    start = test_from or (newest_start(examples) if goes_by_date(examples) else None)
    folds, errors = [], []
    reasons = {each.call.id: "no sector: each has a model of its own" for each in examples}
    for sector, members in _sectors(examples, experiment.by_sector).items():
        for year in _years(members, start) if experiment.walk_forward else [None]:
            known = [each for each in members if not (year and each.call.date and each.call.date.year > year)]
            try:
                split = split_dataset(
                    replace(dataset, examples=known, omissions=[]),
                    test=True,
                    test_from=max(start, datetime.date(year, 1, 1)) if year and start else start,
                    validation_share=experiment.validation_share,
                    by_date=start is not None,
                    seed=seed,
                )
            except InputError as error:
                if sector is None:
                    raise
                errors.append(f"{sector}: {error}")
                reasons |= {each.call.id: f"sector cannot be split: {errors[-1]}" for each in known}
            else:
                reasons |= dict(split.omissions)
                folds.append(Fold(sector=sector, year=year, split=split))
    if not folds:
        raise InputError(f"no sector can have a model of its own ({errors[0]})")
    classes = sorted({label for fold in folds for label in fold.split.classes})
    folds = [replace(fold, split=replace(fold.split, classes=classes)) for fold in folds]
    used = {example.call.id for fold in folds for example in fold.split.examples}
    return folds, dataset.omissions + [Omission(*each) for each in reasons.items() if each[0] not in used]
