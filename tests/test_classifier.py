import io
import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from planted import SIGNALS, documents
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from finflag import FinflagError, FlagClassifier
from finflag.encoder import pretrained
from finflag.training.presets import PRESETS


def test_it_learns_a_signal_planted_late_in_a_long_document_and_shuffled_labels_give_chance():
    labels = ["down", "up"] * 50
    texts = documents(labels, 110)  # The signal lies beyond the 512 pieces that BERT can read.
    assert all(len(text[: text.index("We are")].replace(".", " .").split()) > 512 for text in texts)
    default = PRESETS["default"]
    for preset in (default, replace(default, architecture=replace(default.architecture, words=False))):
        model = FlagClassifier(preset=preset, epochs=6).fit(texts[:60], labels[:60])
        assert model.score(texts[60:], labels[60:]) >= 0.95
    shuffled = random.Random(0).sample(labels, len(labels))
    chance = FlagClassifier(epochs=6).fit(texts[:60], shuffled[:60]).score(texts[60:], shuffled[60:])
    assert 0.3 <= chance <= 0.7


LABELS = list(SIGNALS) * 15
TEXTS = documents(LABELS, 4)
NEW = documents(SIGNALS, 4, seed=1)


@pytest.fixture(scope="module")
def fitted():
    return FlagClassifier(epochs=3).fit(pl.DataFrame({"text": TEXTS, "label": LABELS}))


def test_three_classes(fitted):
    assert fitted.classes_.tolist() == ["down", "flat", "up"]
    assert fitted.predict(NEW).tolist() == list(SIGNALS)
    np.testing.assert_allclose(fitted.predict_proba(NEW).sum(1), 1)
    assert fitted.transform(NEW[0]).shape == (1, fitted.model_.network.architecture.width)
    assert fitted.predictions(NEW).table.columns[2:] == [
        "probability_down",
        "probability_flat",
        "probability_up",
    ]


def test_the_seed_decides_the_model(fitted):
    np.testing.assert_array_equal(
        clone(fitted).fit(TEXTS, LABELS).predict_proba(NEW), fitted.predict_proba(NEW)
    )
    other = clone(fitted).set_params(seed=1).fit(TEXTS, LABELS)
    assert not np.array_equal(other.predict_proba(NEW), fitted.predict_proba(NEW))


def test_a_saved_model_scores_raw_text_the_same_in_a_new_process(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    (tmp_path / "new.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in NEW))
    command = [
        "predict",
        tmp_path / "new.jsonl",
        "--model",
        tmp_path / "model",
        "--store",
        tmp_path / "store",
    ]
    printed = subprocess.run(
        [sys.executable, "-m", "finflag", *command], check=True, capture_output=True
    ).stdout
    np.testing.assert_allclose(pl.read_csv(io.BytesIO(printed))[:, 2:], fitted.predict_proba(NEW), atol=1e-9)
    with pytest.raises(FinflagError, match="--overwrite"):
        fitted.save(tmp_path / "model")


def test_a_damaged_model_is_refused(fitted, tmp_path):
    fitted.save(tmp_path)
    path = tmp_path / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-4] + b"oops")
    with pytest.raises(FinflagError, match="damaged"):
        FlagClassifier.load(tmp_path)


def test_evaluation_leaves_out_what_the_model_has_seen(fitted):
    assert fitted.evaluate(TEXTS + NEW, LABELS + list(SIGNALS)).metrics.documents == 3
    seen = fitted.evaluate(TEXTS, LABELS)
    assert (seen.metrics.documents, "chose the model's epoch" in seen.scored_on) == (9, True)
    assert fitted.evaluate(TEXTS, LABELS, include_seen=True).metrics.documents == 45


def test_a_bad_document_never_shifts_rows_or_labels(fitted):
    with pytest.raises(FinflagError, match="document 1 is unreadable"):
        fitted.predict_proba([NEW[0], "", NEW[1]])
    table, omissions = vars(fitted.predictions([NEW[0], "", NEW[1]])).values()
    assert (table["id"].to_list(), [omission.id for omission in omissions]) == (["0", "2"], ["1"])
    again = clone(fitted).fit(["", *TEXTS], ["up", *LABELS])
    np.testing.assert_array_equal(again.predict_proba(NEW), fitted.predict_proba(NEW))


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        FlagClassifier().predict(NEW)
    with pytest.raises(FinflagError, match="3 documents but 2 labels"):
        FlagClassifier().fit(NEW, [0, 1])
    with pytest.raises(FinflagError, match="nothing to predict"):
        FlagClassifier().fit(NEW)


def test_a_models_own_folder_comes_before_one_inside_it_and_its_parser_is_kept(fitted, tmp_path):
    fitted.save(tmp_path)
    (tmp_path / "model").mkdir()
    loaded = FlagClassifier.load(tmp_path)
    assert loaded.predict(NEW).tolist() == list(SIGNALS)
    assert clone(loaded).preparer().parser_file == tmp_path / "parser.safetensors"


def test_a_copy_of_the_encoder_serves_the_parser_too(fitted, tmp_path, monkeypatch):
    copy = shutil.copytree(fitted.model_.preparer.encoder.folder, tmp_path / "copy")
    fitted.save(tmp_path / "model")
    locate, asked = pretrained.locate, []
    monkeypatch.setattr(pretrained, "locate", lambda name: asked.append(name) or locate(name))
    loaded = FlagClassifier.load(tmp_path / "model", encoder=copy, store=tmp_path / "store")
    assert loaded.predict(NEW).tolist() == list(SIGNALS)
    assert asked == [str(copy)]
