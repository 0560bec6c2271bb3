import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

from scorewright.core.card.scaling import logistic
from support.applicants import TABLE_T, applicants, fitted, from_counts, woe_matrix


def column(regression, field):
    return [getattr(term, field) for term in regression.terms]


def glm(fit, regression, features, labels, **extra):
    woe = woe_matrix(fit.card, features, column(regression, "name")[1:])
    return sm.GLM(labels, sm.add_constant(woe), sm.families.Binomial(), **extra)


def test_worked_values():
    fit = fitted(*from_counts(TABLE_T))
    found = fit.regression
    assert column(found, "coefficient") == pytest.approx([-2.197225, -1], abs=1e-6)
    assert column(found, "standard_error") == pytest.approx([0.111109, 0.165828], abs=1e-6)
    figures = found.deviance, found.null_deviance, found.aic, found.bic
    assert figures == pytest.approx((612.0741, 650.1659, 616.0741, 625.8896), abs=1e-4)
    assert fit.card.points_table()["points"].to_list()[:3] == [527, 554, 574]
    assert logistic(np.array([-4.498306 + 0.139891 * 19.99])) == pytest.approx(0.1542192, abs=1e-5)


def test_sampling_weights_get_sandwich_errors():
    features, labels = from_counts({0: (20, 50), 1: (30, 30), 2: (40, 20)})
    found = fitted(features, labels, np.where(labels, 1, 10)).regression
    assert column(found, "coefficient") == pytest.approx([-2.197225, -1], abs=1e-6)
    assert found.terms[1].standard_error == pytest.approx(0.238988, abs=1e-6)
    assert (found.errors, found.aic, found.bic) == ("sandwich", None, None)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("weighted", [False, True])
def test_the_summary_matches_statsmodels(weighted):
    features, labels = applicants(60_000)  # several blocks, on threads
    weights = np.random.default_rng(0).uniform(0.1, 5, len(labels)) if weighted else None
    fit = fitted(features, labels, weights)
    model = glm(fit, fit.regression, features, labels, var_weights=weights)
    expected = model.fit(cov_type="HC0" if weighted else "nonrobust", tol=1e-12)
    fields = {"coefficient": "params", "standard_error": "bse", "z": "tvalues", "p": "pvalues"}
    for ours, theirs in fields.items():
        assert column(fit.regression, ours) == pytest.approx(getattr(expected, theirs), rel=1e-5)
    scaling = fit.card.scaling
    gaps = fit.card.score(features)["score"].to_numpy() - scaling.score(expected.fittedvalues)
    assert np.abs(gaps).max() <= len(fit.card.names) / 2


def test_the_second_stage_leaves_the_first_frozen():
    features, labels = applicants()
    fit = fitted(features, labels, selection={"second_stage": ["income"]})
    first = glm(fit, fit.regression, features, labels).fit()
    offset = first.predict(which="linear")
    second = glm(fit, fit.second_stage, features, labels, offset=offset).fit()
    assert column(fit.second_stage, "name") == ["intercept", "income"]
    assert column(fit.regression, "coefficient") == pytest.approx(first.params, abs=1e-6)
    assert column(fit.second_stage, "coefficient") == pytest.approx(second.params, abs=1e-6)


@pytest.mark.parametrize("method", ["woe", "joint"])
def test_perfect_separation_gives_finite_points_and_a_flag(method):
    features, labels = applicants(500)
    fit = fitted(
        features.with_columns(leak=pl.Series(labels == 1).replace(True, None)),
        labels,
        method=method,
    )
    leak = fit.candidates[0]
    assert (leak.name, leak.fate) == ("leak", "selected")
    assert "separates" in " ".join(leak.flags)
    assert fit.card.points_table()["points"].abs().max() < 1000
