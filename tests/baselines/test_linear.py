import datetime

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from finflag.baselines.features import count_terms
from finflag.baselines.ridge import LAST_FOUR, mixed_ridge
from finflag.baselines.stockgnn import word_graph
from finflag.documents.call import Call


def test_the_ridge_path_equals_ridge_on_the_mixed_features():
    random = np.random.default_rng(0)
    features, target = sparse.random(50, 200, 0.2, "csr", np.float32, random), random.standard_normal(30)
    mixing = (sparse.eye(50) - 0.5 * sparse.eye(50, k=-3)).tocsr()
    mixed = mixing @ (features.toarray() - features.toarray()[:30].mean(0))
    for penalty, found in zip((1, 30), mixed_ridge(features, mixing, target, (1, 30)), strict=True):
        wanted = Ridge(penalty, fit_intercept=False).fit(mixed[:30], target - target.mean()).predict(mixed)
        np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_history_is_the_companys_last_four_strictly_earlier_calls():
    days = [6, 1, 2, 3, 4, 5, 6]
    calls = [Call("", "ZZ", datetime.date(2015, 1, day)) for day in days]
    calls += [Call("", "YY", datetime.date(2015, 1, 9)), Call("")]
    weights = LAST_FOUR.weights(calls, calls).toarray()
    assert weights[0].tolist() == weights[6].tolist() == [0, 0, 0.25, 0.25, 0.25, 0.25, 0, 0, 0]
    assert weights.sum(1) == pytest.approx([1, 0, 1, 1, 1, 1, 1, 0, 0])


def test_words_and_ordered_pairs_are_counted():
    assert sorted(count_terms("Sales rose; sales ROSE.").data) == [1, 2, 2, 2]
    assert (count_terms("sales rose") != count_terms("rose sales")).nnz == 2
    assert count_terms("").nnz == 0


def test_the_word_graph_joins_words_within_the_window():
    words, edges = word_graph(np.array([7, 8, 9, 5, 7]), 3)
    joined = {
        (words[row], words[column]) for row, column in zip(edges.row, edges.col, strict=True) if row < column
    }
    assert joined == {(7, 8), (7, 9), (8, 9), (5, 8), (5, 9), (5, 7)}
    assert (5, 8) not in zip(
        *words[np.stack(word_graph(np.array([7, 8, 9, 5, 7]), 2)[1].coords)], strict=True
    )
    assert word_graph(np.zeros(0, int), 3)[1].nnz == 0
