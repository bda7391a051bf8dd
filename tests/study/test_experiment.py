import datetime
from pathlib import Path

import pytest

from finflag import Experiment, FinflagError, extras
from finflag.documents.call import Call
from finflag.study import run
from finflag.study.folds import make_folds
from finflag.training.dataset import Dataset, Example
from finflag.training.presets import PRESETS

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


def test_a_method_takes_its_own_grid_or_else_the_shared_one():
    grid = [{"learning_rate": [1e-3, 1e-4], "heads": [4, 8]}, {"method": "lm", "learning_rate": 1e-5}]
    experiment = Experiment(methods="all", grid=grid)
    counts = {
        name: len(experiment.settings(name, PRESETS["paper"])) for name in ("flag", "gcn", "lm", "tfidf")
    }
    assert counts == {"flag": 4, "gcn": 2, "lm": 1, "tfidf": 1}
    own = Experiment(grid={"method": "flag", "learning-rate": [0.1, 0.2]})
    assert [each.schedule.learning_rate for each in own.settings("flag-no-amr", PRESETS["paper"])] == [
        0.1,
        0.2,
    ]


def test_a_batch_size_that_is_asked_for_does_not_shrink():
    settings = Experiment(overrides={"batch_size": [8, 128]}).settings("flag", PRESETS["default"])
    assert [(each.schedule.batch_size, each.schedule.least_steps) for each in settings] == [(8, 1), (128, 1)]


def test_sectors_are_named_whole_and_a_misspelt_one_is_an_error():
    known = {"Food", "Food, Drink", "Tools", None}
    assert Experiment(sectors="tools, food, drink").choose_sectors(known) == {"Tools", "Food, Drink"}
    with pytest.raises(FinflagError, match="no sector 'tols'"):
        Experiment(sectors=["Food", "Tols"]).choose_sectors(known)


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("table-6", {"flag": 5, "stockgnn": 5, "lm": 5}),
        ("table-7", {"flag": 5, "stockgnn": 5, "lm": 5}),
        ("table-8", {"stockgnn": 1, "ggnn": 1}),
        ("table-9", {"flag": 1, "gat": 1, "gcn": 1, "ggnn": 1, "pna": 1}),
        ("table-10", {"flag": 18}),
    ],
)
def test_the_papers_tables_are_planned(name, runs, finflag, monkeypatch):
    def plan(*_, experiment, classifier, test_from, **__):
        counts = {
            each: len(experiment.settings(each, PRESETS[classifier.preset])) for each in experiment.names
        }
        assert (counts, classifier.preset) == (runs | {"majority": 1}, "paper")
        assert test_from == ("2022-01-01" if name == "table-7" else "2019-01-01")
        raise FinflagError("planned")

    monkeypatch.setattr(run, "run_study", plan)
    assert (
        "planned" in finflag("study", "calls", "-o", "out", "--experiment", EXPERIMENTS / f"{name}.toml").err
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("methods = ", "not TOML"),
        ("metods = 'all'", "metods is neither a [[grid]] nor an option"),
        ("overwrite = true", "overwrite is neither"),
        ("methods = ['flag', 'bert']", "no method 'bert'"),
        ("layers = [1.5]", "--layers takes numbers"),
        ("[grid]\nlayer = 2", "'layer' is not among"),
        ("[[grid]]\nmethod = 'lm'\nheads = 2", "'heads' is not among"),
        ("[[grid]]\nwidth = ['wide']", "width needs one or more values"),
        ("[[grid]]\nwidth = 11", "a multiple of the heads"),
        ("grid = 3", "a grid is a table"),
        ("seeds = 0", "--seeds must be positive"),
        ("seeds = [1, 2]", "seeds takes one value"),
        (
            "learning-rate = 0.1\n[[grid]]\nmethod = 'lm'\nlearning_rate = 1e-5",
            "would replace the grids' own",
        ),
    ],
)
def test_a_bad_plan_is_named_before_any_work(text, cause, finflag, tmp_path):
    (tmp_path / "plan.toml").write_text(text)
    result = finflag("study", "absent.csv", "-o", tmp_path, "--experiment", tmp_path / "plan.toml")
    assert (result.status, len(result.err.splitlines())) == (1, 1)
    assert cause in result.err


def test_a_missing_extra_gives_its_install_command(finflag, monkeypatch, tmp_path):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    assert (
        'pip install "finflag[baselines]"'
        in finflag("study", "absent.csv", "-o", tmp_path, "--methods", "gcn").err
    )
    monkeypatch.setattr(extras, "find_spec", lambda module: module == "torch_geometric" or None)
    assert "install_gensim.py" in finflag("study", "absent.csv", "-o", tmp_path, "--methods", "stockgnn").err
    assert 'pip install "finflag[cluster]"' in finflag("prepare", "absent.csv", "--scheduler", "anywhere").err


def test_walking_forward_by_sector_leaks_nothing_and_loses_nothing():
    def example(number, sector):
        date, reach = datetime.date(2015, 1, 1) + datetime.timedelta(5 * number), datetime.timedelta(7)
        return Example(
            call=Call(f"{sector}{number}", date=date, sector=sector),
            label=number % 2,
            window=(date - reach, date + reach),
        )

    examples = [example(number, sector) for number in range(280) for sector in "AB"]
    examples += [example(250, "Tiny"), example(3, None)]
    dataset = Dataset(examples=examples, omissions=[], label_rule=None)
    experiment = Experiment(by_sector=True, walk_forward=True)
    folds, omissions = make_folds(dataset, experiment, test_from=datetime.date(2017, 6, 1), seed=0)
    assert [fold.name for fold in folds] == ["A, 2017", "A, 2018", "B, 2017", "B, 2018"]
    for fold in folds:
        known, tested = fold.split.train + fold.split.validation, fold.split.test
        assert max(each.window[1] for each in known) < min(each.window[0] for each in tested)
        assert {(each.call.sector, each.call.date.year) for each in tested} == {(fold.sector, fold.year)}
    used = {each.call.id for fold in folds for each in fold.split.examples}
    assert sorted([*used, *(each.id for each in omissions)]) == sorted(each.call.id for each in examples)
    assert {(each.id, each.kind) for each in omissions} >= {
        ("Tiny250", "sector cannot be split"),
        ("None3", "no sector"),
    }
