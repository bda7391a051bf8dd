import datetime
import json
import shutil

import polars as pl
import pytest

from finflag import FinflagError, SearchIndex
from finflag.search import catalogue

CALLS = pl.DataFrame(
    {
        "id": ["a", "b", "c"],
        "ticker": ["ZZA", "ZZB", "ZZA"],
        "date": [datetime.date(year, 3, 2) for year in (2016, 2017, 2018)],
        "text": [
            "Good morning. Guidance was lowered for the full year. Costs were flat. We sued a supplier.",
            "We did not cut guidance. We raised our guidance. We were sued by one of our suppliers.",
            "Executives\nAda Vane - Chief Executive Officer\nAnalysts\nBo Reel - Vashti Securities\n"
            "Ada Vane\nThe plant is open.\nQuestion-and-Answer Session\nBo Reel\nWhen does the plant open?\n"
            "Ada Vane\nIt opened in May.\nOperator\nThat concludes the call.",
        ],
    }
)


@pytest.fixture(scope="module")
def index():
    return SearchIndex(CALLS)


def texts(hits):
    return [hit.text for hit in hits]


def test_a_paraphrase_outranks_a_negation_and_a_swap_which_vectors_prefer(index):
    for query, wanted in [
        ("we cut our guidance", "Guidance was lowered"),
        ("a supplier sued us", "We were sued"),
    ]:
        assert index.search(query)[0].text.startswith(wanted)
        assert not index.search(query, ranking="vectors")[0].text.startswith(wanted)
    assert index.search("we have not cut our guidance")[0].text == "We did not cut guidance."


def test_a_hit_has_its_call_and_a_context_that_stays_within_it(index):
    hit = index.search("guidance was lowered", context=9)[0]
    assert (hit.id, hit.ticker, hit.date.year, hit.sentence) == ("a", "ZZA", 2016, 1)
    assert (hit.before, hit.after) == ("Good morning.", "Costs were flat. We sued a supplier.")


def test_filters(index):
    assert {hit.id for hit in index.search("plant", ticker="zza")} == {"a", "c"}
    assert {hit.id for hit in index.search("plant", since="2017-03-02", until="2017-03-02")} == {"b"}
    assert [(hit.speaker, hit.section) for hit in index.search("plant", role="analyst")] == [
        ("Bo Reel", "qa")
    ]
    assert index.search("plant", ticker="NONE") == []
    for options, cause in [({"role": "boss"}, "--role must be"), ({"since": "soon"}, "not a date")]:
        with pytest.raises(FinflagError, match=cause):
            index.search("plant", **options)


def test_a_kept_index_follows_its_file_and_adds_only_what_is_new(index, tmp_path, monkeypatch, finflag):
    added, sentences = [], catalogue._sentences
    monkeypatch.setattr(catalogue, "_sentences", lambda each: added.append(each.date.year) or sentences(each))
    path, store = tmp_path / "calls.parquet", tmp_path / "store"
    CALLS[:2].write_parquet(path)
    assert len(SearchIndex(path, store=store)) == len(SearchIndex(path, store=store)) == 7
    CALLS[1:].write_parquet(path)
    grown = SearchIndex(path, store=store)
    assert added == [2016, 2017, 2018]
    assert grown.search("guidance") == index.search("guidance", since="2017-01-01")

    shutil.rmtree(store / "documents")
    hits = json.loads(finflag("search", "guidance", path, "--store", store, "--json").out)
    assert [hit["text"] for hit in hits] == texts(grown.search("guidance"))
    assert added == [2016, 2017, 2018]


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("we cut our guidance", "Guidance was lowered.", "We cut costs and raised our guidance."),
        ("costs rose and sales fell", "Sales declined while costs increased.", "Costs fell and sales rose."),
        ("we will not cut the dividend", "We will maintain the dividend.", "We will cut the dividend."),
    ],
)
def test_the_same_words_in_another_arrangement_rank_lower(query, right, wrong):
    assert texts(SearchIndex([f"{wrong} {right}"]).search(query)) == [right, wrong]
