import io
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import penman
import polars as pl
import pytest

from finflag import FlagClassifier, run_study
from finflag.encoder import pretrained
from finflag.graphs.store import Store
from finflag.study.made_up import SAMPLE_CALL, made_up_corpus

HARD_TEXT = next(Path(__file__).parent.rglob("long-sentence.txt")).parent


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Made-up calls and prices, and a finished study of them."""
    folder = tmp_path_factory.mktemp("made-up")
    calls, prices = made_up_corpus(quarters=12)
    calls.write_csv(folder / "calls.csv")
    prices.write_csv(folder / "prices.csv")
    run_study(
        calls, folder / "study", prices=prices, test_from="2017-04-01", classifier=FlagClassifier(epochs=3)
    )
    return folder


def table(result):
    return pl.read_csv(io.StringIO(result.out))


def test_a_study_writes_what_the_other_commands_confirm(folder, finflag):
    results = json.loads((folder / "study/results.json").read_text())
    predictions = pl.read_csv(folder / "study/predictions.csv")
    assert list(results["methods"]) == ["flag", "vectors-tfidf", "vectors", "tfidf", "majority"]
    assert predictions.columns[:7] == ["id", "label", *results["methods"]]
    (fold,) = results["folds"]
    assert fold["validation"]["last_date"] < "2017-04-01" <= fold["test"]["first_date"]
    assert min(results["methods"][name]["auc"] for name in ("flag", "tfidf")) > 0.7
    assert (
        results["methods"]["flag"]["accuracy"] == ((predictions["flag"] > 0.5) == predictions["label"]).mean()
    )

    calls, prices, model = (
        folder / "calls.csv",
        ("--prices", folder / "prices.csv"),
        ("--model", folder / "study/model"),
    )
    again = predictions.join(table(finflag("predict", calls, *model)), "id")
    again = again.join(table(finflag("label", calls, *prices)), "id")
    assert again["probability"].to_list() == pytest.approx(again["flag"].to_list())
    assert again["label"].to_list() == again["label_right"].to_list()
    assert again.height == predictions.height == 24
    evaluation = json.loads(
        finflag("evaluate", calls, *model, *prices, "--test-from", "2017-04-01", "--json").out
    )
    assert evaluation["auc"] == results["methods"]["flag"]["auc"]


def test_a_study_is_not_replaced_unasked(folder, finflag):
    result = finflag("study", folder / "calls.csv", "--prices", folder / "prices.csv", "-o", folder / "study")
    assert (result.status, "--overwrite" in result.err) == (1, True)


def test_a_killed_run_resumes_to_the_same_model(folder, finflag, tmp_path):
    command = ["train", folder / "calls.csv", "--prices", folder / "prices.csv", "--epochs", "4"]
    assert finflag(*command, "-o", tmp_path / "whole").status == 0
    command += ["-o", tmp_path / "resumed", "--store", tmp_path / "store"]
    with subprocess.Popen([sys.executable, "-m", "finflag", *command], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("store/checkpoints/*.safetensors")):
            time.sleep(0.005)
        process.kill()
    assert "Resuming" in finflag(*command).err
    whole, resumed = ((tmp_path / name / "model.safetensors").read_bytes() for name in ("whole", "resumed"))
    assert whole == resumed
    assert not list(tmp_path.glob("store/checkpoints/*.safetensors"))


def test_two_processes_share_a_store(folder, finflag, tmp_path):
    pl.read_csv(folder / "calls.csv").head(20).write_csv(tmp_path / "calls.csv")
    command = ["prepare", tmp_path / "calls.csv", "--store", tmp_path / "store"]
    processes = [subprocess.Popen([sys.executable, "-m", "finflag", *command]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert "20 were in the store already" in finflag(*command).err
    assert "20 documents" in finflag("store", "--store", tmp_path / "store", "--clear").out
    assert Store(tmp_path / "store").size() == (0, 0)


def test_hard_text_is_scored_and_the_empty_file_is_listed(folder, finflag):
    result = finflag("predict", HARD_TEXT, "--model", folder / "study")
    assert result.status == 3
    assert "empty.txt" in result.err
    assert "one-sentence is far shorter" in result.err
    assert set(table(result)["id"]) == {path.stem for path in HARD_TEXT.iterdir()} - {"empty"}
    assert table(result)["probability"].is_between(0, 1).all()


def test_every_sentence_read_has_a_graph(finflag):
    documents = map(json.loads, finflag("read", HARD_TEXT, "--json").out.splitlines())
    graphs = penman.loads(finflag("parse", HARD_TEXT).out)
    sentences = [sentence["text"] for document in documents for sentence in document["sentences"]]
    assert [graph.metadata["snt"].replace("\u2060", "").split() for graph in graphs] == [
        s.split() for s in sentences
    ]


def test_tokenized_lines_are_kept_as_they_are(finflag, tmp_path):
    (tmp_path / "lines.txt").write_text("We don't agree . Thanks\n--\n")
    graphs = penman.loads(finflag("parse", tmp_path / "lines.txt", "--tokenized").out)
    assert [graph.metadata["tok"] for graph in graphs] == ["We don't agree . Thanks", "--"]


def test_ids_stay_text_and_name_no_path(folder, finflag, tmp_path):
    ids = ["=HYPERLINK(1)", "../../elsewhere", "-2+3"]
    pl.DataFrame({"id": ids, "text": ["Sales rose.", "Sales fell.", "Sales held."]}).write_csv(
        tmp_path / "calls.csv"
    )
    result = finflag(
        "predict", tmp_path / "calls.csv", "--model", folder / "study", "--store", tmp_path / "store"
    )
    assert table(result)["id"].to_list() == ["'=HYPERLINK(1)", "../../elsewhere", "'-2+3"]
    assert not list(tmp_path.parent.rglob("elsewhere*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("read {}/nothing.txt", "no such file"),
        ("parse {}/nothing.txt --tokenized", "No such file"),
        ("label {}/calls.csv", "--prices"),
        ("label {0}/calls.csv --prices {0}/prices.csv -o {0}/prices.csv", "one of this command's inputs"),
        ("predict {0}/calls.csv --model {0}", "no finflag model"),
        ("train {0}/calls.csv -o {0}/new", "nothing to predict"),
        ("train {0}/calls.csv -o {0}/calls.csv/model", "cannot write"),
        ("prepare {}/calls.csv --device abacus", "--device must be"),
        ("train {0}/calls.csv -o {0}/new --horizon weekly", "need --prices"),
        ("study {0}/calls.csv -o {0}/new --test-until soon", "not a date"),
    ],
)
def test_bad_input_gets_one_line(folder, finflag, arguments, cause):
    result = finflag(*(argument.format(folder) for argument in arguments.split()))
    assert (result.status, result.out, len(result.err.splitlines())) == (1, "", 1)
    assert cause in result.err


@pytest.mark.parametrize(
    ("library", "commands"),
    [
        ("torch", [["--help"], ["read", "calls.csv"], ["label", "calls.csv", "--prices", "prices.csv"]]),
        ("sklearn", [["predict", str(SAMPLE_CALL)]]),
    ],
)
def test_commands_do_not_import_what_they_can_do_without(folder, preparer, library, commands):
    preparer.encoder.loaded()  # Quantising it needs transformers, which imports everything.
    script = f"import sys; from finflag.cli import app\nfor c in {commands}: app(c, standalone_mode=False)\n"
    ran = subprocess.run(
        [sys.executable, "-c", script + f"print('{library}' in sys.modules)"], cwd=folder, capture_output=True
    )
    assert ran.stdout.endswith(b"False\n")


@pytest.mark.parametrize("command", [["parse"], ["predict"], ["search", "sales rose"]])
def test_a_copy_of_the_encoder_serves_without_the_hub(finflag, preparer, tmp_path, monkeypatch, command):
    copy = shutil.copytree(preparer.encoder.folder, tmp_path / "copy")
    wanted = finflag(*command, SAMPLE_CALL)
    locate, asked = pretrained.locate, []
    monkeypatch.setattr(pretrained, "locate", lambda name: asked.append(name) or locate(name))
    found = finflag(*command, SAMPLE_CALL, "--encoder", copy)
    assert (found.status, found.out, asked) == (0, wanted.out, [str(copy)])


@pytest.mark.parametrize("command", ["read", "parse", "prepare", "export"])
def test_it_is_a_failure_when_nothing_can_be_read(finflag, tmp_path, command):
    (tmp_path / "calls").mkdir()
    for name in ("a.txt", "b.txt"):
        (tmp_path / "calls" / name).touch()
    result = finflag(command, tmp_path / "calls", *["-o", tmp_path / "out"] * (command == "export"))
    assert result.status == 1 and "none of the 2 documents can be read" in result.err
