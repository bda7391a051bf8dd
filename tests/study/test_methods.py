import planted
import polars as pl
import pytest

from finflag import Experiment, run_study
from finflag.study.methods import METHODS

GRAPH_ALONE = {"words": False}  # The word path would learn the signal whatever the layers did.
GRID = [
    {"width": 16, "heads": 2, "layers": 3, "epochs": 4, "learning_rate": 5e-3, "least_steps": 16}
    | GRAPH_ALONE,
    {"method": "stockgnn", "epochs": 4, "vector_width": 32},
    {"method": "lm", "epochs": 1, "learning_rate": 2e-4},
]


def study(calls, folder, methods):
    return run_study(calls, folder, experiment=Experiment(methods=methods, grid=GRID)).results["methods"]


@pytest.fixture(scope="module")
def methods(tmp_path_factory):
    return study(planted.table(), tmp_path_factory.mktemp("study"), "all")


@pytest.mark.parametrize("name", [name for name in METHODS if name != "majority"])
def test_it_learns_a_planted_signal(methods, name):
    assert methods[name]["accuracy"] >= 0.9
    assert methods["majority"]["accuracy"] == 0.5


def test_nothing_is_fitted_on_the_test_documents(methods, tmp_path):
    other = pl.concat_str(pl.lit("Walruses, walruses, walruses and walruses. The fleet ordered "), "text")
    calls = planted.table().with_columns(text=pl.when(pl.int_range(100) >= 80).then(other).otherwise("text"))
    for name, again in study(calls, tmp_path, "tfidf,vectors,stockgnn").items():
        assert again["validation_loss"] == pytest.approx(methods[name]["validation_loss"], rel=1e-4)
        assert name == "majority" or again["log_loss"] != methods[name]["log_loss"]


def test_the_amr_edges_are_all_that_the_ablation_lacks(methods):
    whole, bare = (methods[name]["trials"][0]["setting"] for name in ("flag", "flag-no-amr"))
    assert bare == whole | {"amr_edges": False}
    assert methods["flag"]["log_loss"] != methods["flag-no-amr"]["log_loss"]


def test_three_classes_without_dates(tmp_path):
    calls = planted.table(165, tuple(planted.SIGNALS)).drop("date")
    found = run_study(calls, tmp_path, experiment=Experiment(methods="flag,tfidf", grid=GRID))
    assert found.predictions.columns[2:5] == ["flag_down", "flag_flat", "flag_up"]
    assert min(found.results["methods"][name]["accuracy"] for name in ("flag", "tfidf")) >= 0.9
    assert found.results["verdict"]["headline"].startswith("The text predicts the label.")
