import datetime

import numpy as np
import pytest
from scipy.special import expit

from finflag.documents.call import Call
from finflag.study.bootstrap import Bootstrap
from finflag.study.comparison import compare
from finflag.study.methods import METHODS
from finflag.study.verdict import verdict
from finflag.training.dataset import Example

RANDOM = np.random.default_rng(0)
TARGETS = RANDOM.integers(2, size=400)
NOISE = RANDOM.standard_normal((3, 400))


def sampler(targets, days, horizon=1):
    dates = [datetime.date(2015, 1, 1) + datetime.timedelta(int(day)) for day in days]
    examples = [Example(call=Call("", date=date), label=0, window=None) for date in dates]
    return Bootstrap(examples, targets, np.zeros(len(targets), int), horizon=horizon)


def compared(targets, days, horizon=1, **scores):
    scores["majority"] = np.full(len(targets), 0.1)
    found = {name: expit(np.column_stack([-each, each])) for name, each in scores.items()}
    return compare(sampler(targets, days, horizon), found, next(iter(scores)))


def judged(luck=(0,), **scores):
    """``luck`` is added to the first method's AUC, seed by seed."""
    found, first = compared(TARGETS, range(400), **scores), next(iter(scores))
    for name, each in found.items():
        each |= {
            "title": name,
            "is_baseline": METHODS[name].is_baseline,
            "validation_loss": -each["auc"],
            "trials": [],
            "by_seed": [{"auc": each["auc"] + (name == first) * change} for change in luck],
        }
    return verdict(found, first, sampler(TARGETS, range(400)), priced=True)


def test_an_interval_is_as_wide_as_theory_says_and_copies_within_a_day_add_nothing():
    scores = 2 * TARGETS - 1 + 2 * NOISE[0]
    flag = compared(TARGETS, range(400), flag=scores)["flag"]
    error = (flag["accuracy"] * (1 - flag["accuracy"]) / 400) ** 0.5
    assert np.ptp(flag["intervals"]["accuracy"]) == pytest.approx(2 * 1.96 * error, rel=0.1)
    copied = compared(TARGETS.repeat(4), np.arange(400).repeat(4), flag=scores.repeat(4))["flag"]
    assert copied["intervals"]["auc"] == pytest.approx(flag["intervals"]["auc"])


def test_differences_are_paired():
    found = compared(TARGETS, range(400), flag=0.55 * TARGETS + NOISE[0], tfidf=0.5 * TARGETS + NOISE[0])
    gain = found["tfidf"]["reference_minus_this"]["auc"]
    assert gain["difference"] == found["flag"]["auc"] - found["tfidf"]["auc"]
    assert gain["interval"][0] > 0
    assert found["flag"]["intervals"]["auc"][0] < found["tfidf"]["auc"]


@pytest.mark.parametrize(
    ("flag", "tfidf", "headline"),
    [
        (2, 0.5, "The text predicts the move. FLAG beats every baseline in the study."),
        (1, 1, "The text predicts the move. FLAG is no better than the baseline."),
        (0, 2, "The text predicts the move. FLAG is no better than the baseline: it is worse."),
        (
            0,
            0,
            "This study does not show that the text predicts the move. FLAG is no better than the baseline.",
        ),
    ],
)
def test_the_verdict_follows_the_intervals(flag, tfidf, headline):
    assert judged(flag=flag * TARGETS + NOISE[1], tfidf=tfidf * TARGETS + NOISE[2])["headline"] == headline


@pytest.mark.parametrize(
    ("gain", "luck", "claim"),
    [
        (0.1, [0], "may be the luck of training"),
        (0.1, [-0.03, 0, 0.03], "may be the luck of training"),
        (0.1, [-0.003, 0, 0.003], "The AMR edges help"),
        (-0.1, [-0.003, 0, 0.003], "The AMR edges do harm"),
        (0, [0], "no measurable difference"),
    ],
)
def test_only_seeds_that_agree_show_that_the_amr_edges_matter(gain, luck, claim):
    without = TARGETS + NOISE[1]
    assert claim in judged(luck, flag=without + gain * TARGETS, **{"flag-no-amr": without})["evidence"][-1]


def test_a_constant_model_gets_no_auc_from_its_rounding_errors():
    assert compared(TARGETS, range(400), flag=0.2 + 1e-6 * TARGETS)["flag"]["auc"] == 0.5


def test_beating_the_majority_class_alone_is_not_called_beating_the_baselines():
    headline = judged(flag=2 * TARGETS + NOISE[1])["headline"]
    assert headline == "The text predicts the move. No baseline that reads the text was run."


def test_another_layer_that_beats_flag_is_in_the_headline():
    scores = {"flag": 2 * TARGETS + NOISE[0], "gcn": TARGETS + NOISE[1], "tfidf": NOISE[2]}
    assert judged(**scores)["headline"].endswith("FLAG beats every baseline in the study.")
    assert judged(**scores, gat=4 * TARGETS + NOISE[1])["headline"].endswith("gat does better than flag.")


def test_without_flag_the_first_method_is_set_against_the_others():
    found = judged(ggnn=TARGETS + NOISE[0], stockgnn=3 * TARGETS + NOISE[1])
    assert found["headline"] == "The text predicts the move. stockgnn does better than ggnn."


def test_calls_within_one_horizon_are_drawn_together():
    scores, mondays = TARGETS + NOISE[0], 4 + 7 * np.arange(400)
    weekdays = (mondays[:, None] + np.arange(5)).ravel()
    alone = compared(TARGETS, mondays, flag=scores)["flag"]["intervals"]["auc"]
    copied = compared(TARGETS.repeat(5), weekdays, horizon=5, flag=scores.repeat(5))
    assert copied["flag"]["intervals"]["auc"] == pytest.approx(alone)


@pytest.mark.parametrize(
    ("targets", "days"), [(TARGETS, np.arange(400) % 19), (np.arange(400) < 9, range(400))]
)
def test_few_days_or_a_rare_class_get_no_interval(targets, days):
    assert set(compared(targets.astype(int), days, flag=NOISE[0])["flag"]["intervals"].values()) == {None}
