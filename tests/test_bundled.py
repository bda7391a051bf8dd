import io
import json

import planted
import polars as pl
import pytest

from finflag import FlagClassifier
from finflag.amr.parser import BUNDLED
from finflag.model import BUNDLED_FOLDER
from finflag.study.made_up import SAMPLE_CALL

GLOOM = (
    "We are disappointed with these results. Sales were weaker than we expected, and the issues are not yet "
    "behind us. We are lowering our guidance to reflect the slowdown and the pressure on margins."
)
CHEER = (
    "We are very pleased with a strong quarter. Sales were better than we expected, and the momentum has "
    "continued. We are raising our guidance to reflect the strength and the improvement in margins."
)


def test_it_fits_in_15_megabytes_with_its_parser():
    assert sum(path.stat().st_size for path in (BUNDLED, *BUNDLED_FOLDER.iterdir())) < 15e6


def test_the_commands_need_no_model(finflag):
    (row,) = pl.read_csv(io.StringIO(finflag("predict", SAMPLE_CALL).out)).iter_rows(named=True)
    explained = json.loads(finflag("explain", SAMPLE_CALL, "--json").out)
    assert explained["probability"] == pytest.approx(row["probability"])
    assert {each["score"] > 0 for each in explained["sentences"]} == {True, False}


def call_saying(news, date):
    opening = "Thanks, Ilsabet, and thank you all for joining us."
    text = SAMPLE_CALL.read_text(encoding="utf-8").replace(opening, f"{opening} {news}")
    return pl.DataFrame({"text": [text], "ticker": "ZZ", "date": date})


def test_good_news_scores_above_bad_and_a_cheerful_past_raises_the_bar():
    model = FlagClassifier.load()
    gloomy, cheerful = (model.predict_proba(call_saying(each, "2024-05-01"))[0, 1] for each in (GLOOM, CHEER))
    assert cheerful > gloomy + 0.02
    after_gloom, after_cheer = (
        model.predict_proba(call_saying("", "2024-05-01"), history=call_saying(each, "2024-02-01"))[0, 1]
        for each in (GLOOM, CHEER)
    )
    assert after_cheer < after_gloom


def test_a_few_sentences_point_the_right_way_and_stay_near_even():
    gloomy, cheerful = FlagClassifier.load().predict_proba([GLOOM, CHEER])[:, 1]
    assert 0.35 < gloomy < cheerful - 0.02 < 0.65


def test_it_can_be_fine_tuned(finflag, tmp_path):
    planted.table(40).write_csv(tmp_path / "calls.csv")
    assert (
        finflag(
            "train", tmp_path / "calls.csv", "--from", "bundled", "--epochs", 2, "-o", tmp_path / "model"
        ).status
        == 0
    )
    new = planted.documents(["down", "up"], 3, seed=4)
    assert FlagClassifier.load(tmp_path / "model").predict(new).tolist() == ["down", "up"]
