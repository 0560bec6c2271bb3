import numpy as np
import pytest

from scorewright.core.evaluation.decision_tree import cost_of_a_bad, fit_tree, grow, prune


def two_groups(bad_cost=1.0):
    counts = [401, 45, 10, 44]
    matrix = np.repeat([0, 0, 1, 1], counts).astype(np.float32)[:, None]
    return grow(matrix, np.repeat([False, True, False, True], counts), np.ones(500), bad_cost, 3)


def planted(rows=3000):
    random = np.random.default_rng(0)
    matrix = random.integers(0, 10, (rows, 4)).astype(np.float32)
    matrix[::7, 2] = np.nan
    risky = (matrix[:, 0] > 4) & ~(matrix[:, 2] < 6)
    return matrix, random.random(rows) < np.where(risky, 0.85, 0.1), risky


def test_gini_gain_by_hand():
    tree = two_groups()
    assert tree.split.gain == pytest.approx(0.09820084, abs=1e-8)
    assert [(leaf.rows, leaf.bads) for leaf in tree.leaves] == [(446, 45), (54, 44)]


def test_a_split_must_save_its_share_of_the_roots_cost():
    saved = (89 - 45 - 10) / 89
    assert len(prune(two_groups(), saved).leaves) == 2
    assert len(prune(two_groups(), saved + 0.001).leaves) == 1


def test_a_loss_of_ten_calls_a_leaf_bad_above_one_in_eleven():
    assert cost_of_a_bad(0.178, None, 10) == pytest.approx(10)
    assert two_groups(10).leaves[0].declines  # 45 of 446 is just over one in eleven.
    assert not two_groups(8).leaves[0].declines


def test_priors_weigh_each_class_by_prior_over_share():
    assert cost_of_a_bad(0.1, 0.3, None) == pytest.approx((0.3 / 0.1) / (0.7 / 0.9))
    assert cost_of_a_bad(0.1, 0.3, 2) == pytest.approx(2 * (0.3 / 0.1) / (0.7 / 0.9))
    assert cost_of_a_bad(0.1, None, None) == pytest.approx(9)


@pytest.mark.parametrize("scale", [1e-6, 1, 3e5])
def test_pruning_finds_a_planted_rule_and_nothing_else(scale):
    matrix, bad, risky = planted()
    tree, _ = fit_tree(matrix, bad, np.full(len(bad), scale), 1.0, depth=5)
    assert len(tree.leaves) == 3
    assert ((tree.bad_rates(matrix) > 0.5) == risky).all()
    assert np.bincount(tree.leaf_of(matrix)).tolist() == [leaf.rows for leaf in tree.leaves]
