import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.card.scaling import Scaling, logistic
from scorewright.core.errors import InputError
from scorewright.core.recalibration import Recalibration


def outside_model(rows=20_000):
    """Its PDs are too low and too spread out: the truth is 0.5 + 0.7 x its log-odds."""
    random = np.random.default_rng(0)
    logits = random.normal(-2.5, 1.3, rows)
    labels = random.random(rows) < logistic(0.5 + 0.7 * logits)
    return logits, labels.astype(float), random.uniform(0.2, 3, rows)


def test_restoring_the_level_after_keeping_one_good_in_19():
    assert Recalibration.after_undersampling(1 / 19).apply([0.5]) == pytest.approx([0.05])


def test_the_line_agrees_with_statsmodels_and_finds_the_planted_one():
    import statsmodels.api as sm

    logits, labels, weights = outside_model()
    model = sm.GLM(labels, sm.add_constant(logits), sm.families.Binomial(), var_weights=weights)
    line = Recalibration.to_outcomes(logistic(logits), labels, 1000 * weights)
    assert [line.intercept, line.slope] == pytest.approx(model.fit().params, abs=1e-7)
    assert [line.intercept, line.slope] == pytest.approx([0.5, 0.7], abs=0.1)


def test_scores_with_odds_of_4_8_and_16_double_every_50_points():
    old = Scaling(points=600, odds=50, pdo=20)
    pds = old.pd([500, 550, 600] * 2)
    line = Recalibration.to_outcomes(pds, [0, 0, 0, 1, 1, 1], [4, 8, 16, 1, 1, 1])
    assert line.rescale(old).model_dump() == pytest.approx({"points": 600, "odds": 16, "pdo": 50})


def test_the_level_alone_matches_the_labelled_rows_bad_rate():
    logits, labels, weights = outside_model()
    pds, known = logistic(logits), slice(500, None)
    labels[:500] = np.nan
    line = Recalibration.to_outcomes(pds, labels, weights, level_only=True)
    assert line.slope == 1
    assert line.apply(pds)[known] @ weights[known] == pytest.approx(labels[known] @ weights[known])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.floats(1e-6, 1 - 1e-6), min_size=1, max_size=20), st.floats(1e-4, 0.99))
def test_a_stated_bad_rate_is_met_and_ranks_stay(pds, bad_rate):
    pds, weights = np.sort(pds), np.arange(1.0, len(pds) + 1)
    moved = Recalibration.to_bad_rate(pds, bad_rate, weights).apply(pds)
    assert np.average(moved, weights=weights) == pytest.approx(bad_rate)
    assert (np.diff(moved) >= 0).all()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(-3, 3), st.floats(0.2, 3))
def test_the_new_scale_gives_each_score_its_moved_pd(intercept, slope):
    line, old = Recalibration(intercept=intercept, slope=slope), Scaling(points=5, odds=20, pdo=40)
    scores = np.arange(-200, 200, 7)
    assert line.rescale(old).pd(scores) == pytest.approx(line.apply(old.pd(scores)))


def test_certain_and_missing_pds_stay():
    moved = Recalibration(intercept=1, slope=2).apply([0, 1, np.nan])
    np.testing.assert_array_equal(moved, [0, 1, np.nan])


@pytest.mark.parametrize(
    ("fit", "arguments", "cause"),
    [
        ("to_outcomes", ([0.1, 0.1, 0.4, 0.4], [0, 1, 0, 1], [1, 2, 2, 1]), "does not rise"),
        ("to_outcomes", ([0.1, 0.4], [0, 1]), "do not overlap"),
        ("to_outcomes", ([0.1, 0.4], [0, 0]), "both goods and bads"),
        ("to_outcomes", ([0.0, 0.4], [0, 1]), "missing, 0 or 1"),
        ("to_bad_rate", ([0.1, 40], 0.04), "not between 0 and 1"),
        ("to_bad_rate", ([0.1], 4), "such as 0.04"),
        ("to_bad_rate", ([], 0.04), "no PDs"),
        ("after_undersampling", (0,), "share of goods"),
    ],
)
def test_what_cannot_be_recalibrated_is_refused(fit, arguments, cause):
    with pytest.raises(InputError, match=cause):
        getattr(Recalibration, fit)(*arguments)
