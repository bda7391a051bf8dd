import dataclasses
import errno
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest

from finflag.documents.corpus import load_corpus
from finflag.documents.reader import read_text
from finflag.documents.words import split_words
from finflag.errors import StorageError
from finflag.graphs.forecast import forecast
from finflag.graphs.store import Store
from finflag.graphs.stored_graphs import StoredGraphs

TEXTS = [
    "We did not cut our guidance. Revenue at Brindle Works grew 6%.",
    "Costs fell in May.",
    "Thank you all.",
]


@pytest.fixture
def fresh(preparer, tmp_path, monkeypatch):
    monkeypatch.setattr(preparer, "store", Store(tmp_path))
    return preparer


def prepare(preparer, texts=TEXTS):
    return list(preparer.prepare(map(read_text, texts)))


def contents(store):
    return {path.name: path.read_bytes() for path in (store.folder / "documents").iterdir()}


def test_an_entry_holds_the_whole_amr_and_close_vectors(fresh):
    stored = fresh.store.read(prepare(fresh)[0].key)
    texts = [sentence.text for sentence in read_text(TEXTS[0]).sentences]
    words = [split_words(text) for text in texts]
    assert [stored.sentence_graph(number, text) for number, text in enumerate(texts)] == fresh.parse(words)
    encodings = fresh.encoder.encode(words)
    graph = prepare(fresh)[0].graph()
    exact = np.vstack([encoding.vectors for encoding in encodings])[stored.node_words]
    np.testing.assert_allclose(graph.vectors[graph.vector_rows[3:]], exact, atol=np.abs(exact).max() / 250)
    pooled = stored.sentence_vectors * stored.sentence_scales[:, None]
    np.testing.assert_allclose(pooled, [encoding.pooled for encoding in encodings], atol=0.02)


def test_speakers_and_dates_are_no_part_of_the_key(fresh):
    document = read_text(TEXTS[0])
    turn = dataclasses.replace(document.turns[0], role="analyst")
    sentences = tuple(dataclasses.replace(sentence, turn=turn) for sentence in document.sentences)
    assert fresh.key(dataclasses.replace(document, ticker="ZZ", sentences=sentences)) == fresh.key(document)
    assert fresh.key(read_text(TEXTS[0].replace("6", "7"))) != fresh.key(document)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: data.replace(b"fall", b"fill"),
    ],
)
def test_a_rerun_redoes_only_what_was_damaged(fresh, damage):
    path = fresh.store.path(prepare(fresh)[1].key)
    before = contents(fresh.store)
    path.write_bytes(damage(path.read_bytes()))
    assert [each.reused for each in prepare(fresh)] == [True, False, True]
    assert contents(fresh.store) == before


def test_an_entry_does_not_depend_on_the_other_documents(fresh):
    prepare(fresh)
    together = contents(fresh.store)
    fresh.store.clear()
    for text in TEXTS:
        prepare(fresh, [text])
    assert contents(fresh.store) == together


def test_a_full_disk_is_named_and_loses_nothing(fresh, monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    prepare(fresh, TEXTS[:1])
    with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space left"):
        patch.setattr(Path, "write_bytes", write_half)
        prepare(fresh)
    assert len(contents(fresh.store)) == 1
    assert [each.reused for each in prepare(fresh)] == [True, False, False]


def test_training_survives_a_store_cleared_under_it(fresh):
    graphs = StoredGraphs(fresh, load_corpus(TEXTS).calls)
    before = graphs.load(["2", "0"])
    fresh.store.clear()
    np.testing.assert_array_equal(graphs.load(["2", "0"]).vectors, before.vectors)


def test_clearing_leaves_the_users_own_files(fresh):
    prepare(fresh)
    assert fresh.store.size() == (3, sum(map(len, contents(fresh.store).values())))
    (fresh.store.folder / "documents" / "notes.safetensors").write_text("mine")
    fresh.store.clear()
    assert contents(fresh.store) == {"notes.safetensors": b"mine"}


def test_a_long_job_is_forecast_and_refused_early_where_the_disk_is_too_small(fresh, monkeypatch, caplog):
    calls = load_corpus([f"Revenue grew by {number} percent." for number in range(1000, 9000)]).calls
    with caplog.at_level(logging.INFO, "finflag"):
        made = forecast(fresh, calls)
    megabytes = fresh.store.size().bytes / made * len(calls) / 1e6
    assert "About 8000 documents" in caplog.text
    assert f"{megabytes:.0f} MB of" in caplog.text
    usage = shutil.disk_usage(fresh.store.folder)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=megabytes * 1e6 / 2))
    with pytest.raises(StorageError, match="give --store a folder on a larger one"):
        forecast(fresh, calls)
