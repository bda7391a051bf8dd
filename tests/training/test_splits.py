import datetime
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finflag.documents.call import Call
from finflag.errors import InputError
from finflag.training.dataset import Dataset, Example
from finflag.training.splits import split_dataset


def day(number):
    return datetime.date(2018, 1, 1) + datetime.timedelta(number)


def dataset(days, labels=(0, 1), reach=1):
    examples = [
        Example(
            call=Call(str(number), date=None if each is None else day(each)),
            label=labels[number % len(labels)],
            window=None if each is None else (day(each - reach), day(each + reach)),
        )
        for number, each in enumerate(days)
    ]
    return Dataset(examples=examples, omissions=[], label_rule=None)


@given(st.lists(st.integers(0, 400), max_size=60), st.integers(0, 7), st.sampled_from([None, day(300)]))
def test_no_window_crosses_a_boundary_and_no_call_vanishes(extra, reach, test_from):
    days = [*range(0, 400, 5), *extra]
    split = split_dataset(dataset(days, reach=reach), test=True, test_from=test_from)
    for earlier, later in ((split.train, split.validation), (split.validation, split.test)):
        assert max(each.window[1] for each in earlier) < min(each.window[0] for each in later)
    ids = [each.call.id for each in split.train + split.validation + split.test] + [
        o.id for o in split.omissions
    ]
    assert sorted(map(int, ids)) == list(range(len(days)))
    assert test_from is None or len(split.test) == sum(each >= 300 for each in days)


def test_the_newest_fifths_are_held_out():
    split = split_dataset(dataset(range(0, 1000, 10)), test=True)
    assert [len(part) for part in (split.train, split.validation, split.test)] == [64, 16, 20]


def test_without_dates_the_split_is_stratified_and_seeded():
    undated = dataset([None] * 100, labels="aabc")
    split = split_dataset(undated, test=True, seed=1)
    assert Counter(each.label for each in split.test) == {"a": 10, "b": 5, "c": 5}
    assert split == split_dataset(undated, test=True, seed=1) != split_dataset(undated, test=True, seed=2)


@pytest.mark.parametrize(
    ("given_dataset", "test_from", "message"),
    [
        (dataset(range(50), labels=[1]), None, "two classes are needed"),
        (dataset(range(50)), day(99), "no labelled document is dated"),
        (dataset(range(50)), day(0), "too few"),
        (dataset([None] * 50), day(9), "needs dates"),
        (dataset(range(50), labels=range(50)), None, "too many to be classes"),
    ],
)
def test_impossible_splits_name_the_cause(given_dataset, test_from, message):
    with pytest.raises(InputError, match=message):
        split_dataset(given_dataset, test=True, test_from=test_from)
