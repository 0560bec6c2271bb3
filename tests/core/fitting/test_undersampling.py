import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.fitting.undersampling import (
    cluster_weights,
    random_weights,
    stratified_weights,
)
from scorewright.core.values.weights import effective_size


def test_the_worked_example():
    goods = random_weights(np.ones(9500), 500, seed=0)
    kept = goods[goods > 0]
    assert kept.tolist() == [19] * 500
    assert 500 / (500 + kept.sum()) == 0.05
    assert effective_size(np.r_[kept, np.ones(500)]) == pytest.approx(552.486, abs=5e-4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.floats(0.01, 100), st.integers(0, 5)), min_size=1, max_size=40),
    st.integers(1, 50),
)
def test_each_stratum_keeps_a_row_its_weight_and_its_share(rows, wanted):
    weights, strata = map(np.array, zip(*rows, strict=True))
    kept = stratified_weights(weights, strata, wanted, seed=1)
    assert np.bincount(strata, kept) == pytest.approx(np.bincount(strata, weights))
    fair = np.bincount(strata) * min(wanted / len(rows), 1)
    assert np.all(np.abs(np.bincount(strata, kept > 0) - fair) < 1)


def test_each_cluster_is_one_row_with_its_whole_weight():
    points = np.array([[0.0], [0.1], [0.2], [9.0], [9.1]])
    kept = cluster_weights(np.array([1.0, 2, 3, 4, 5]), points, 2, seed=0)
    assert (kept[:3].max(), kept[3:].max(), np.count_nonzero(kept)) == (6, 9, 2)


def test_many_clusters_keep_the_total_and_the_spread():
    rng = np.random.default_rng(0)
    points, weights = rng.standard_normal((20_000, 12)), rng.uniform(0.5, 2, 20_000)
    kept = cluster_weights(weights, points, 1_000, seed=0)
    assert np.count_nonzero(kept) == 1_000
    assert kept.sum() == pytest.approx(weights.sum())
    assert np.average(points**2, axis=0, weights=kept).mean() == pytest.approx(1, abs=0.04)
    assert cluster_weights(weights * 0.37, points, 1_000, seed=0) == pytest.approx(kept * 0.37)


def test_identical_rows_make_fewer_clusters_and_lose_no_weight():
    assert cluster_weights(np.ones(500), np.zeros((500, 2)), 200, seed=0).sum() == 500
