import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from finflag.training.metrics import score, weighted_scores


def binary(up):
    return np.column_stack([1 - np.array(up), up])


def test_macro_metrics():
    found = score(np.array([0, 0, 0, 1, 1]), binary([0.1, 0.2, 0.8, 0.9, 0.4]))
    assert (found.accuracy, found.precision, found.recall, found.f1, found.auc) == pytest.approx(
        (0.6, 7 / 12, 7 / 12, 7 / 12, 5 / 6)
    )
    assert not found.collapsed


def test_one_class_for_all_is_a_collapse():
    found = score(np.array([0, 1, 1, 1]), binary([0.7] * 4))
    assert found.collapsed
    assert (found.precision, found.recall, found.auc) == (0.375, 0.5, 0.5)


def test_no_auc_where_only_one_class_occurs():
    assert score(np.array([1, 1]), binary([0.2, 0.9])).auc is None


@given(seed=st.integers(0, 999), classes=st.integers(2, 4))
def test_weighted_scores_equal_scikit_learns(seed, classes):
    random = np.random.default_rng(seed)
    targets, weights = np.arange(40) % classes, random.integers(1, 4, 40)
    found = random.integers(1, 5, (40, classes))
    found = (found / found.sum(1, keepdims=True)).round(7)
    pair, weighted = (targets, found.argmax(1)), {"sample_weight": weights}
    macro = metrics.precision_recall_fscore_support(*pair, average="macro", zero_division=0, **weighted)
    wanted = dict(zip(("precision", "recall", "f1"), macro, strict=False)) | {
        "accuracy": metrics.accuracy_score(*pair, **weighted),
        "mcc": metrics.matthews_corrcoef(*pair, **weighted),
        "auc": np.mean(
            [metrics.roc_auc_score(targets == k, found[:, k], **weighted) for k in range(classes)]
        ),
    }
    ours = weighted_scores(targets, found, weights[None].astype(float))
    assert {name: ours[name][0] for name in wanted} == pytest.approx(wanted)


def test_calibration():
    found = score(np.array([0, 0, 0, 1, 0, 0, 1, 1]), binary([0.25] * 4 + [0.9] * 4))
    assert (found.calibration_error, found.brier) == pytest.approx((0.2, 0.29875))
