import numpy as np
import pytest
from scipy import special

from finflag.documents.call import Call
from finflag.paths.blend import Blend, fit_blend
from finflag.training.dataset import Example
from finflag.training.splits import Split


def split_of(train, validation):
    parts = [
        [Example(call=Call(""), label=int(each), window=None) for each in part]
        for part in (train, validation)
    ]
    return Split(
        train=parts[0],
        validation=parts[1],
        test=[],
        classes=[0, 1],
        by_date=False,
        omissions=[],
        label_rule=None,
    )


def test_it_finds_the_weights_behind_the_labels():
    random = np.random.default_rng(0)
    scores = dict(zip(("telling", "noise", "backwards"), random.standard_normal((3, 4000, 1)), strict=True))
    labels = random.random(4000) < special.expit(2 * scores["telling"] - 0.3 * scores["backwards"] - 1)[:, 0]
    blend = fit_blend(scores, split_of(labels, labels))
    assert blend.weights == pytest.approx({"telling": 2, "noise": 0, "backwards": 0}, abs=0.15)
    assert blend.bias == pytest.approx([-1], abs=0.15)


def test_one_periods_luck_does_not_set_the_base_rate():
    blend = fit_blend({"flat": np.zeros((100, 1))}, split_of([0, 1] * 2000, [0] * 20 + [1] * 80))
    assert blend.probabilities({"flat": np.zeros((1, 1))})[0, 1] == pytest.approx(0.5, abs=0.02)


def test_one_class_in_validation_teaches_nothing():
    blend = fit_blend({"flat": np.zeros((10, 1))}, split_of([0, 1] * 20, [1] * 10))
    assert blend.probabilities({"flat": np.zeros((1, 1))})[0, 1] == pytest.approx(0.6)


def test_a_few_contrary_documents_barely_move_a_start():
    scores, split = {"words": np.array([[1.0], [-1], [1], [-1]])}, split_of([0, 1], [0, 1, 0, 1])
    assert fit_blend(scores, split).weights["words"] < 0.01
    assert fit_blend(scores, split, start=Blend({"words": 0.7}, [0.0])).weights["words"] > 0.5
