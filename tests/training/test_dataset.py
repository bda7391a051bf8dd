import polars as pl
from planted import documents

from finflag.documents.corpus import load_corpus
from finflag.study.made_up import made_up_corpus
from finflag.training.dataset import build_dataset


def test_filings_of_one_day_with_given_labels_are_all_kept_under_one_spelling():
    table = pl.DataFrame(
        {"text": documents(["up", "up", "up", "down"], 3), "ticker": "Z", "date": "2019-01-30"}
    )
    dataset = build_dataset(load_corpus(table), labels=["Up", "up", "up", "down"])
    assert [example.label for example in dataset.examples] == ["up", "up", "up", "down"]


def test_an_empty_first_copy_does_not_take_the_real_one_with_it():
    calls, prices = made_up_corpus(quarters=1)
    copies = [
        calls.head(1).with_columns(id=pl.lit(name), text=pl.lit(text))
        for name, text in (("empty", ""), ("again", "Sales rose."))
    ]
    dataset = build_dataset(load_corpus(pl.concat([copies[0], calls, copies[1]])), prices=prices)
    assert sorted(example.call.id for example in dataset.examples) == sorted(calls["id"])
    assert [(each.id, each.kind) for each in dataset.omissions] == [
        ("empty", "unreadable"),
        ("again", "duplicate"),
    ]
