import datetime
import io
import json
import random

import numpy as np
import planted
import polars as pl
import pytest

from finflag import FinflagError, FlagClassifier, ReadOptions
from finflag.graphs.document_graph import VOICES

PRAISE = "It was a fine quarter."


def calls_with_habits(quarters=12):
    """Some companies praise themselves more than others. The label is more praise than is the habit."""
    chance, rows = random.Random(0), []
    for quarter in range(quarters):
        for company in range(20):
            label = chance.randrange(2)
            text = " ".join(
                [
                    f"We opened {quarter + 100 * company} stores.",
                    *[PRAISE] * ((1 + company % 4) * (1 + label)),
                ]
            )
            date = datetime.date(2015, 1, 1) + datetime.timedelta(91 * quarter + company)
            rows.append({"ticker": f"Z{chr(65 + company)}", "date": date, "label": label, "text": text})
    return pl.DataFrame(rows)


CALLS = calls_with_habits()
OLD, NEW = CALLS[:180], CALLS[180:]


@pytest.fixture(scope="module")
def model():
    return FlagClassifier(epochs=1).fit(OLD)


def test_earlier_calls_tell_change_from_habit():
    calls = calls_with_habits(quarters=40)
    model = FlagClassifier(epochs=1).fit(calls[:600])
    alone, informed = (model.evaluate(calls[600:], history=each).metrics.auc for each in (None, calls))
    assert alone > 0.65
    assert informed > max(alone + 0.1, 0.9)


def test_only_the_same_companys_strictly_earlier_calls_count(model):
    call = NEW[0]
    own_past = OLD.filter(ticker=call["ticker"].item())
    informed, alone = model.predict_proba(call, history=own_past), model.predict_proba(call)
    assert abs(informed - alone).max() > 0.01
    np.testing.assert_array_equal(model.predict_proba(call, history=CALLS), informed)
    np.testing.assert_array_equal(model.predict_proba(call, history=NEW), alone)
    misdated = call.with_columns(pl.col("date") - datetime.timedelta(1))
    np.testing.assert_array_equal(model.predict_proba(call, history=misdated), alone)
    np.testing.assert_array_equal(model.predict_proba(CALLS[160:181])[-1:], alone)


def test_history_through_the_commands(model, finflag, tmp_path):
    model.save(tmp_path / "model")
    CALLS.write_csv(tmp_path / "calls.csv")
    call = NEW.row(0, named=True)
    (tmp_path / "today.txt").write_text(call["text"])
    common = tmp_path / "today.txt", "--model", tmp_path / "model", "--history", tmp_path / "calls.csv"
    named = "--ticker", call["ticker"], "--date", call["date"]
    wanted = model.predict_proba(NEW[0], history=CALLS)[0, 1]
    assert pl.read_csv(io.StringIO(finflag("predict", *common, *named).out))["probability"][
        0
    ] == pytest.approx(wanted)
    assert json.loads(finflag("explain", *common, *named, "--json").out)["probability"] == wanted
    assert "no call in --history with the same ticker" in finflag("predict", *common).err


def test_the_words_shares_add_up_to_their_score_and_the_operator_has_none(model, preparer):
    (prepared,) = preparer.prepare(
        [model.corpus(f"{PRAISE} {PRAISE} {PRAISE} We opened stores.").calls[0].read()]
    )
    voices = np.array([VOICES[role, "prepared"] for role in ("operator", *["management"] * 3)])
    path, arrays = model.model_.combination.words["words"], (prepared.analysis, voices)
    shares = path.shares(*arrays)
    assert shares.sum(0) == pytest.approx(path.score(*arrays), abs=1e-5)
    by_sentence = np.add.reduceat(shares[:, 0], prepared.analysis.word_starts[:-1])
    assert by_sentence[0] == 0 < by_sentence[1] == pytest.approx(by_sentence[2])


def test_numbers_are_learnt_beside_the_text_and_the_verdict_keeps_them_apart(finflag, tmp_path):
    chance = np.random.default_rng(0)
    labels = chance.integers(2, size=160)
    surprise = [f"{each:.1f}%" for each in 4 * labels - 2 + chance.standard_normal(160)]
    table = planted.table(160).with_columns(label=labels, Surprise=pl.Series(["n/a", *surprise[1:]]))
    table.write_csv(tmp_path / "calls.csv")
    options = "--inputs", "surprise", "--epochs", 1, "--methods", "flag", "-o", tmp_path / "out"
    assert finflag("study", tmp_path / "calls.csv", *options).status == 0
    assert finflag("study", tmp_path / "calls.csv", *options[2:-1], tmp_path / "plain").status == 0
    plain = json.loads((tmp_path / "plain/results.json").read_text())["methods"]
    assert "done before" in finflag("study", tmp_path / "calls.csv", *options, "--overwrite").err
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert (
        results["methods"]["flag"]["auc"]
        > 0.9
        > results["methods"]["flag"]["ablation"]["without the numbers"]["auc"]
    )
    for figure in ("auc", "validation_loss"):
        assert results["methods"]["flag-text"][figure] == pytest.approx(plain["flag"][figure])
    assert results["methods"]["majority"]["reference_minus_this"]["auc"]["difference"] == pytest.approx(
        plain["flag"]["auc"] - 0.5
    )
    assert "does not show that the text predicts" in results["verdict"]["headline"]
    assert "adds nothing measurable to your numbers" in results["verdict"]["headline"]

    saved, tested = FlagClassifier.load(tmp_path / "out"), pl.read_csv(tmp_path / "out/predictions.csv")
    np.testing.assert_allclose(saved.predict_proba(table[-len(tested) :])[:, 1], tested["flag"], atol=1e-6)
    np.testing.assert_array_equal(saved.predict_proba(table[0]), saved.predict_proba(table["text"][0]))
    with pytest.raises(FinflagError, match="no column 'surprise' for --inputs"):
        saved.predict(table.drop("Surprise"))
    with pytest.raises(FinflagError, match="'large' in column Surprise is not a number"):
        saved.predict(table.with_columns(Surprise=pl.lit("large")))
    with pytest.raises(FinflagError, match="label has another use"):
        FlagClassifier(inputs="label", reading=ReadOptions(label_column="label")).fit(table)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    FlagClassifier(epochs=2).fit(planted.table(60), output=folder)
    return folder


@pytest.mark.parametrize(
    "names", [{"down": "down", "up": "up"}, {"down": "miss", "up": "beat"}, {"down": "up", "up": "down"}]
)
def test_fine_tuning_keeps_what_a_few_labels_could_not_teach(start, names):
    labels = ["down", "up"] * 3
    tuned = FlagClassifier(epochs=1).fit(
        planted.documents(labels, 20, seed=3), map(names.get, labels), start=start
    )
    assert tuned.predict(planted.documents(labels, 3, seed=4)).tolist() == [names[each] for each in labels]
    with pytest.raises(FinflagError, match="trained on all these"):
        tuned.evaluate(planted.table(60)["text"], [names["down"], names["up"]] * 30)


def test_history_keeps_what_fine_tuning_learnt_from_calls_without_any(model, tmp_path):
    model.save(tmp_path)
    own = NEW.select("text", "label", sign=pl.col("label") * 2.0 - 1)
    tuned = FlagClassifier(epochs=1, inputs="sign").fit(own, start=tmp_path)
    low, high = (
        tuned.predict_proba(NEW[:20].with_columns(sign=each), history=CALLS)[:, 1] for each in (-1.0, 1.0)
    )
    assert (high - low).mean() > 0.1


def test_fine_tuning_to_other_classes(start, finflag, tmp_path):
    planted.table(45, tuple(planted.SIGNALS)).write_csv(tmp_path / "calls.csv")
    command = "train", tmp_path / "calls.csv", "--from", start, "--epochs", 1, "-o", tmp_path / "model"
    assert "leave out --preset" in finflag(*command, "--preset", "paper").err
    assert finflag(*command).status == 0
    new = planted.documents(planted.SIGNALS, 3, seed=4)
    assert FlagClassifier.load(tmp_path / "model").predict(new).tolist() == list(planted.SIGNALS)
