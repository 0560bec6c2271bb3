import numpy as np
import pytest
from scipy.stats import chi2

from scorewright.core.evaluation.calibration import (
    binomial,
    brier,
    groups,
    hosmer_lemeshow,
    jeffreys,
    reliability,
)
from scorewright.core.evaluation.concentration import concentration
from scorewright.core.evaluation.tally import Tally
from support.judged import E_LABELS, E_PDS, T_BANDS, T_LABELS, T_ROWS, T_SCORES

T_PDS = np.array([0.18, 0.10, 0.04])


def whole(tally, pds):
    return groups(tally, np.asarray(pds), np.empty(0))[0]


def test_jeffreys_and_binomial_by_hand():
    grade = whole(Tally.of_bands([1000], [30]), [0.02])
    assert (jeffreys(grade), binomial(grade)) == pytest.approx((0.016238, 0.020697), abs=1e-6)
    assert binomial(whole(Tally.of_bands([1000], [0]), [0.02])) == 1
    assert binomial(whole(Tally.of_bands([3], [3]), [0.5])) == pytest.approx(0.125)


@pytest.mark.parametrize("tally", [T_BANDS, T_ROWS])
def test_hosmer_lemeshow_by_hand(tally):
    fresh = hosmer_lemeshow(tally, T_PDS)
    assert (fresh.statistic, fresh.p_value) == pytest.approx((1.615458, 0.655890), abs=1e-6)
    assert fresh.degrees == 3
    assert hosmer_lemeshow(tally, T_PDS, fitted_here=True).p_value == pytest.approx(
        chi2.sf(1.615458, 1)
    )


def test_hosmer_lemeshow_merges_groups_that_expect_under_five_bads():
    tally, pds = Tally.of_bands([100, 100, 100], [20, 6, 3]), np.array([0.2, 0.04, 0.02])
    found = hosmer_lemeshow(tally, pds)
    assert (found.degrees, found.statistic) == (2, pytest.approx((9 - 6) ** 2 / (6 * 0.97)))
    assert hosmer_lemeshow(tally, pds, fitted_here=True) is None
    assert hosmer_lemeshow(Tally.of_bands([10], [1]), np.array([0.1])) is None


def test_brier_by_hand():
    tally = Tally.of_rows(-E_PDS, E_LABELS)
    assert brier(tally, -tally.scores) == pytest.approx(0.158125)


@pytest.mark.parametrize("scale", [1e-4, 0.3, 700])
def test_no_test_turns_on_the_scale_of_the_weights(scale):
    def tests(weights):
        tally = Tally.of_rows(T_SCORES, T_LABELS, weights)
        overall, fit = whole(tally, T_PDS), hosmer_lemeshow(tally, T_PDS)
        return jeffreys(overall), binomial(overall), fit.p_value, brier(tally, T_PDS), overall.size

    weights = np.random.default_rng(0).choice([1.0, 5.0], 1000)
    assert tests(weights * scale) == pytest.approx(tests(weights))
    assert tests(weights)[-1] == pytest.approx(weights.sum() ** 2 / (weights**2).sum())


def test_reliability_takes_equal_widths_unless_pds_are_small():
    tally = Tally.of_bands([10] * 4, [9, 5, 6, 1])
    wide = reliability(tally, np.array([0.95, 0.58, 0.52, 0.05]))
    assert [group.mean_pd for group in wide] == pytest.approx([0.95, 0.55, 0.05])
    assert [group.bad_rate for group in wide] == pytest.approx([0.9, 0.55, 0.1])
    assert len(reliability(tally, np.array([0.04, 0.03, 0.02, 0.01]))) == 4


def test_concentration_by_hand():
    before, after = concentration([1, 2, 4, 2, 1]), concentration([5, 15, 60, 15, 5])
    expected = 0.26, 0.547723, 0.163016
    assert (before.herfindahl, before.variation, before.index) == pytest.approx(expected, abs=1e-6)
    assert (after.index, after.rise_p_value(before)) == pytest.approx(
        (0.446019, 0.227302), abs=1e-6
    )


def test_concentration_at_its_ends():
    even = concentration([3, 3, 3])
    assert (even.index, even.rise_p_value(even)) == (0, None)
    assert concentration([0, 7, 0]).index == pytest.approx(1)
    assert concentration([7]) is None
