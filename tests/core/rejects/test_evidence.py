import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from scorewright.core.errors import InputError
from scorewright.core.rejects.applicants import InferenceSample
from scorewright.core.rejects.bayesian import bayesian_evaluation, prior_pds
from scorewright.core.rejects.comparison import Change, finding
from scorewright.core.rejects.evidence import kickout, newly_approved
from scorewright.core.rejects.sources import cross_rules, draw_test_lending

NAN = np.nan


def test_kickout():
    # The known card approves 20 bads and 380 goods; 25 rejects then displace 6 and 19 of them.
    sizes = [14, 361, 6, 19, 100, 25]
    labels = np.repeat([1, 0, 1, 0, 0, NAN], sizes)
    known, candidate = np.repeat([2, 2, 2, 2, 1, 0], sizes), np.repeat([3, 3, 2, 2, 1, 3], sizes)
    assert kickout(known, candidate, labels, approval=0.8).value == approx(0.25)
    assert kickout(known, known, labels, approval=0.8).value == 0
    # At the same rate 420 are approved, so only a fifth of the 25 go.
    assert kickout(known, candidate, labels, approval=0.8, match="rate").value == approx(0.05)
    assert kickout([2, 1], [2, 1], [0, 1], approval=0.5).value is None


def test_bayesian_evaluation_nears_the_exact_expectation():
    pds, labels = [0.1, 0.4, 0.35, 0.8, 0.5, 0.9], [0, 0, 1, 1, NAN, NAN]
    found = bayesian_evaluation({"a": pds, "b": pds}, labels, [NAN] * 4 + [0.6, 0.8])
    assert found["a"].draws == 10_000
    assert found["a"].auc.mean == approx(0.775556, abs=0.004)
    assert found["a"].brier.mean == approx(0.175417, abs=0.002)
    assert found["b"].auc_gain.interval == (0, 0)


def test_certain_priors_give_the_exact_expectation():
    pds, labels = {"a": [0.1, 0.4, 0.35, 0.8, 0.5, 0.9]}, [0, 0, 1, 1, NAN, NAN]
    expected = np.zeros(2)
    for outcome, chance in {(0, 0): 0.08, (0, 1): 0.32, (1, 0): 0.12, (1, 1): 0.48}.items():
        found = bayesian_evaluation(pds, labels, [0, 0, 0, 0, *outcome])["a"]
        assert found.draws == 100
        expected += chance * np.array([found.auc.mean, found.brier.mean])
    assert expected == approx([0.775556, 0.175417], abs=1e-6)


def test_the_prior_is_the_calibrated_old_score_or_else_the_bad_rate():
    def applicants(labels, old):
        return InferenceSample.of(pl.DataFrame({"x": old}), labels, old_scores=old)

    development = applicants([1, 0, 0, 0, 0, 1, *[0] * 9], [500.0] * 5 + [600.0] * 10)
    holdout = applicants([NAN] * 3, [500.0, 600.0, NAN])
    assert prior_pds(development, holdout, 2) == approx([0.4, 0.2, 4 / 15])


def test_newly_approved():
    found = newly_approved(np.array([0.1, 0.2, 0.5, 0.6]), np.array([0, NAN, 1, NAN]), np.ones(4))
    assert (found.share, found.forecast_bad_rate, found.displaced_bad_rate) == (0.25, 0.2, 1)


@pytest.mark.parametrize(
    ("gini", "kicked", "expected"),
    [
        (0.02, 0, "gain"),
        (-0.02, 0.1, "loss"),
        (0.002, 0.1, "no gain"),
        (0.02, -0.1, "no gain"),
        (0.01, 0.01, "no gain"),
    ],
)
def test_a_finding_needs_more_than_noise(gini, kicked, expected):
    changes = (Change(value=value, standard_error=0.005) for value in (gini, kicked))
    assert finding(*changes) == expected


def test_twenty_test_loans_from_a_thousand_weigh_fifty_each():
    drawn = draw_test_lending(np.full(1_000, 0.25), 400, budget=2_000)
    assert drawn.filter("selected")["weight"].to_list() == [50] * 20
    assert drawn["expected_loss"].sum() == 2_000


@pytest.mark.parametrize("seed", range(5))
def test_test_lending_covers_every_band_within_the_budget(seed):
    rng = np.random.default_rng(seed)
    pds, losses = rng.uniform(0.1, 0.6, 2_000), rng.uniform(200, 500, 2_000)
    drawn = draw_test_lending(pds, losses, 30_000, seed=seed)
    assert 15_000 < (pds * losses)[drawn["selected"]].sum() <= 30_000
    assert drawn.group_by("band").agg(pl.sum("weight"))["weight"].to_list() == approx([200] * 10)
    with pytest.raises(InputError, match="needs a budget of"):
        draw_test_lending(pds, losses, 100)


def test_the_cross_labels_only_rejects_that_hit_enough_rules():
    hits = pl.DataFrame(
        {"a": [1, 1, 1, 1, 0, 1], "^b$": [1, 1, 1, None, 0, 0], "c": [0, 0, 0, 0, 1, 1]}
    ).cast(pl.Boolean)
    proxies, found = cross_rules(hits, [1, 0, NAN, NAN, NAN, NAN], [3, 1, 1, 1, 1, 1])
    assert proxies == approx([NAN, NAN, 1, NAN, NAN, 1], nan_ok=True)
    assert [(c.rules, c.rejects, c.labelled, c.precision) for c in found] == [
        (("a", "^b$"), 1, 2, 0.75),
        (("a", "c"), 1, 0, None),
    ]
