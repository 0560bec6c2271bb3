import numpy as np
import polars as pl
import pytest
from scipy.stats.contingency import association, relative_risk

from scorewright.core.strategy.fairness import FairnessSample, assess, cramers_v, protected_groups
from support.judged import fitted, synthetic_cases


@pytest.fixture(scope="module")
def card_and_features():
    sample, features = synthetic_cases()
    return fitted(sample, features).card, features


def assessed(card_and_features, groups, approved, labels=0.0, weights=1.0):
    card, features = card_and_features
    rows = len(groups)
    labels, weights = (np.broadcast_to(each, rows) for each in (labels, weights))
    bins = card.assign(features.head(rows))
    treated = FairnessSample(weights, labels, np.full(rows, 0.1), np.asarray(approved), None, bins)
    return assess(protected_groups(pl.Series("^sex$", groups)), treated, card)


def test_impact_ratio_and_calibration_by_hand(card_and_features):
    approved = np.repeat([True, False, True, False], [160, 40, 60, 40])
    labels = np.repeat([1.0, 0, 1, 0], [20, 180, 30, 70])
    a, b = assessed(card_and_features, ["a"] * 200 + ["b"] * 100, approved, labels, 2.5).groups
    assert (a.approval_rate, a.impact_ratio, a.is_adverse) == (0.8, 1, False)
    assert (b.approval_rate, b.impact_ratio, b.is_adverse) == (0.6, pytest.approx(0.75), True)
    peer = relative_risk(60, 100, 160, 200).confidence_interval()
    assert b.impact_interval == pytest.approx(tuple(peer), abs=1e-4)
    assert (a.bad_rate, b.bad_rate, b.mean_pd) == pytest.approx((0.1, 0.3, 0.1))
    assert b.calibration_p < 0.001 < 0.9 < a.calibration_p


def test_a_planted_proxy_is_found_and_chance_is_not(card_and_features):
    card, features = card_and_features
    noise = np.random.default_rng(1).normal(size=len(features))
    approved = card.score(features)["pd"].to_numpy() < 0.3
    first, *rest = assessed(card_and_features, features["income"] + noise > 0, approved).proxies
    assert (first.characteristic, first.strength > 0.5, first.points_gap > 10) == ("income", 1, 1)
    by_chance = assessed(card_and_features, noise > 0, approved).proxies
    assert max(proxy.strength for proxy in (*rest, *by_chance)) < 0.1


def test_association_is_cramers_v_in_a_large_sample():
    cells = np.array([[30, 10, 5], [10, 20, 25]])
    assert cramers_v(cells.astype(float), 1e12) == pytest.approx(association(cells))


def test_a_small_group_is_neither_named_nor_left_to_be_worked_out(card_and_features):
    groups = ["a"] * 100 + ["b"] * 50 + ["rare"] * 2 + [None]
    found = assessed(card_and_features, groups, [True] * 153).groups
    assert [(g.group, g.rows) for g in found] == [("a", 100), ("b (with small groups)", 53)]
    assert not assessed(card_and_features, ["a"] * 100 + ["b"] * 29, [True] * 129).groups


def test_a_few_outcomes_hide_those_of_the_next_group_too(card_and_features):
    labels = np.repeat([0.0, 0, 1, np.nan], [100, 50, 3, 37])
    groups = np.repeat(["a", "b", "c"], [100, 50, 40])
    found = assessed(card_and_features, groups, [False] * 190, labels).groups
    assert [g.bad_rate for g in found] == [0, None, None]
    assert [g.impact_ratio for g in found] == [None] * 3  # Nobody is approved.


def test_a_minority_keeps_its_group_and_numbers_are_banded():
    assert protected_groups(pl.Series(["a"] * 20_000 + ["b"] * 40))[-1] == "b"
    assert protected_groups(pl.Series(range(1000))).n_unique() == 5
