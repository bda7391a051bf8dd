import json

import planted
import polars as pl
import pytest

from finflag import Experiment, FinflagError, FlagClassifier, run_study
from finflag.graphs.store import Store
from finflag.study import runs
from finflag.study.made_up import made_up_corpus

SMALL = {"width": 8, "heads": 2, "layers": 2, "epochs": 2, "learning_rate": 0.01, "least_steps": 12}
ATTACK = '<img src=x onerror="document.title=1">=cmd'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study by sector and year, of calls whose ids and sectors hold markup."""
    folder = tmp_path_factory.mktemp("study")
    calls, prices = made_up_corpus(quarters=12)
    sector = pl.when(pl.col("ticker") < "ZZG").then(pl.lit(f"../{ATTACK}")).otherwise(pl.lit("Tools"))
    calls = calls.with_columns(id=ATTACK + pl.col("id"), sector=sector)
    experiment = Experiment(methods="flag,tfidf", by_sector=True, walk_forward=True, seeds=2, grid=SMALL)
    run_study(calls, folder, prices=prices, test_from="2016-07-01", experiment=experiment)
    return folder


def results_in(folder):
    return json.loads((folder / "results.json").read_text(encoding="utf-8"), parse_constant=pytest.fail)


def test_the_figures_follow_from_the_predictions(folder):
    results, rows = results_in(folder), pl.read_csv(folder / "predictions.csv", try_parse_dates=True)
    assert (rows.height, rows["id"].n_unique(), rows["fold"].n_unique()) == (48, 48, 4)
    right = ((pl.col("flag") > 0.5) == pl.col("label")).mean()
    flag = results["methods"]["flag"]
    assert flag["accuracy"] == rows.select(right).item()
    assert (
        results["by_sector"]["Tools"]["flag"]["accuracy"] == rows.filter(sector="Tools").select(right).item()
    )
    assert (
        results["by_year"]["2017"]["flag"]["accuracy"]
        == rows.filter(pl.col("date").dt.year() == 2017).select(right).item()
    )
    top = rows.filter(
        pl.col("flag").rank(descending=True).over("fold") <= (pl.len().over("fold") / 5).round()
    )
    for kind in ("reaction_return", "tradable_return"):
        assert flag["quintiles"][kind]["means"][-1] == pytest.approx(top[kind].mean())
    assert ((rows["reaction_return"] > 0) == rows["label"]).all()
    assert rows["tradable_return"].abs().mean() < rows["reaction_return"].abs().mean() / 3
    assert flag["by_seed"][0] != flag["by_seed"][1]
    assert results["corpus"][0]["edges_a_node"] == pytest.approx(4, abs=0.5)


def test_each_sector_has_its_newest_model(folder):
    with pytest.raises(FinflagError, match="holds 2 models"):
        FlagClassifier.load(folder)
    assert FlagClassifier.load(folder / "model/2-tools").model_.record.last_training_date[:4] == "2016"


def test_the_report_works_offline_and_keeps_text_as_text(folder, browse):
    page, results = browse(folder / "report.html"), results_in(folder)
    assert page.locator("h1").inner_text().split() == results["verdict"]["headline"].split()
    assert page.locator("img, script").count() == 0
    assert ATTACK in page.inner_text("main")
    assert results["explanations"][0]["best"]["sentences"][0]["text"] in page.inner_text("main")
    charts = page.locator("figure svg").all()
    assert [chart.bounding_box()["height"] > 80 for chart in charts] == [True] * 5
    assert f"{results['methods']['tfidf']['auc']:.3f}" in page.locator("table").first.inner_text()
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_a_stopped_study_does_only_the_runs_that_it_lacks(tmp_path, monkeypatch):
    fitted, fit = [], runs.Runner._fit

    def stopping(runner, name, split, setting, *rest):
        fitted.append(setting and setting.shape.layers)
        if len(fitted) == 4:
            raise KeyboardInterrupt
        return fit(runner, name, split, setting, *rest)

    def study(calls):
        experiment = Experiment(
            methods="flag", grid=SMALL | {"layers": [1, 2, 3], "voices": False, "words": False}
        )
        return run_study(calls, tmp_path, experiment=experiment, overwrite=True)

    monkeypatch.setattr(runs.Runner, "_fit", stopping)
    with pytest.raises(KeyboardInterrupt):
        study(planted.table(40))
    found = study(planted.table(40))
    assert fitted == [None, 1, 2, 3, 3]
    trials = found.results["methods"]["flag"]["trials"]
    assert [trial["test_spread"] < 1e-6 for trial in trials] == [True, False, False]
    chosen = min(trials, key=lambda trial: trial["validation"]["log_loss"])
    assert [trial for trial in trials if trial["chosen"]] == [chosen]
    assert FlagClassifier.load(tmp_path).preset.architecture.layers == chosen["setting"]["layers"]

    study(planted.table(40).with_columns(pl.col("label").reverse()))
    assert fitted[5:] == [None, 1, 2, 3]


def test_a_setting_that_diverges_is_passed_over(tmp_path):
    experiment = Experiment(methods="flag", grid=SMALL | {"learning_rate": [1e30, 0.01]})
    trials = run_study(planted.table(40), tmp_path, experiment=experiment).results["methods"]["flag"][
        "trials"
    ]
    assert [(trial["diverged"], trial["chosen"]) for trial in trials] == [(True, False), (False, True)]


def test_without_flag_nothing_is_prepared_and_no_old_model_stays(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/model.safetensors").touch()
    settings = {
        "experiment": Experiment(methods="tfidf"),
        "classifier": FlagClassifier(store=tmp_path / "store"),
    }
    found = run_study(planted.table(40), tmp_path, overwrite=True, **settings)
    assert found.results["verdict"]["headline"] == "The test set is too small for a verdict."
    assert (Store(tmp_path / "store").size().documents, (tmp_path / "model").exists()) == (0, False)


def test_the_command_line_overrides_the_file(tmp_path, finflag):
    planted.table(40).write_csv(tmp_path / "calls.csv")
    lines = (
        "methods = ['flag', 'gcn']",
        "test-from = 2015-01-31",
        "epochs = 1",
        "[[grid]]",
        "width = 8",
        "layers = 5",
    )
    (tmp_path / "plan.toml").write_text("\r\n".join(lines), encoding="utf-8-sig")
    options = "--experiment", tmp_path / "plan.toml", "--methods", "flag", "--layers", "1,2"
    result = finflag("study", tmp_path / "calls.csv", *options, "-o", tmp_path)
    assert (result.status, "On 10 documents" in result.out) == (0, True)
    methods = results_in(tmp_path)["methods"]
    assert list(methods) == ["flag", "majority"]
    settings = [trial["setting"] for trial in methods["flag"]["trials"]]
    assert [(each["layers"], each["width"], each["epochs"]) for each in settings] == [(1, 8, 1), (2, 8, 1)]


def test_folds_base_rates_are_no_signal_and_a_left_out_label_is_no_class(tmp_path):
    sectors = ["A", "B"] * 60
    labels = [int((number % 8 < 2) == (sector == "A")) for number, sector in enumerate(sectors)]
    calls = planted.table(120, ["flat"]).with_columns(label=pl.Series(labels), sector=pl.Series(sectors))
    stray = pl.DataFrame({"text": ["It has no date."], "label": [7], "sector": ["A"]})
    experiment = Experiment(
        methods="flag", by_sector=True, grid=SMALL | {"layers": 1, "voices": False, "words": False}
    )
    results = run_study(pl.concat([calls, stray], how="diagonal"), tmp_path, experiment=experiment).results
    assert results["classes"] == [0, 1]
    assert [each["auc"] for each in results["methods"].values()] == [0.5, 0.5]
    assert results["methods"]["majority"]["accuracy"] == 0.75
    assert results["verdict"]["headline"].startswith("This study does not show")
    assert "FLAG collapsed in 2 of 2 folds" in results["verdict"]["evidence"][-1]


def test_a_study_names_its_files_but_not_their_folder(tmp_path):
    calls, prices = made_up_corpus(quarters=6)
    calls.write_csv(tmp_path / "calls.csv")
    prices.write_csv(tmp_path / "closes.csv")
    experiment = Experiment(methods="tfidf")
    run_study(tmp_path / "calls.csv", tmp_path, prices=tmp_path / "closes.csv", experiment=experiment)
    for name in ("report.html", "results.json"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert "closes.csv" in text and tmp_path.name not in text
