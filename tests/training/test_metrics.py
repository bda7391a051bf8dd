import numpy as np
import pytest

from finflag.training.metrics import score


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
