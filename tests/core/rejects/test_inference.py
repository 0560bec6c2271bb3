import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from scorewright.core.errors import InputError
from scorewright.core.rejects.evidence import odds_ratio
from scorewright.core.rejects.methods import fuzzy, hard_cutoff, iterative, parcelling, reweighting
from support.rejects import table_t

FEATURES, LABELS, PDS, FROZEN = table_t()
BIN, REJECTED, ONES = FEATURES["x"].to_numpy(), np.isnan(LABELS), np.ones(len(LABELS))
KNOWN = (-2.197225, -1)
NAN = np.nan
METHODS = [
    hard_cutoff,
    fuzzy,
    reweighting,
    parcelling,
    lambda pds, *rest: iterative(pds, *rest, refit=lambda _: np.asarray(pds)),
]


def coefficients(found):
    return FROZEN.fit(found.labels, found.weights)


def inferred_bads(found):
    return np.bincount(BIN, np.where(found.inferred, found.labels * found.weights, 0))


def bad_rate(found):
    labelled = ~np.isnan(found.labels)
    return np.average(found.labels[labelled], weights=found.weights[labelled])


def test_the_known_card():
    assert FROZEN.fit(LABELS, ONES) == approx(KNOWN, abs=1e-6)
    assert FROZEN.pds(FROZEN.fit(LABELS, ONES)) == approx(PDS)


def test_hard_cutoff_shares_the_edge_among_ties():
    found = hard_cutoff(PDS, LABELS)
    assert inferred_bads(found) == approx([100, 0, 0])
    assert found.weights[found.inferred] == approx(np.full(300, 1 / 3))
    assert bad_rate(found) == approx(200 / 1100)
    assert coefficients(found) == approx([-1.823984, -1.840274], abs=1e-6)
    assert odds_ratio(found) is None


def test_hard_cutoff_can_call_the_rest_good():
    found = hard_cutoff(PDS, LABELS, bad_share=0.7, rest="good")
    assert inferred_bads(found) == approx([300, 50, 0])
    assert found.weights.sum() == 1500


def test_plain_fuzzy_returns_the_original_coefficients_and_only_shrinks_naive_errors():
    found = fuzzy(PDS, LABELS)
    assert inferred_bads(found) == approx([60, 13.636364, 2.380952])
    assert bad_rate(found) == approx(0.117345, abs=1e-6)
    assert coefficients(found) == approx(KNOWN, abs=1e-6)
    assert odds_ratio(found) == approx(1.613641)
    errors = [FROZEN.regression(y, ONES).terms[1].standard_error for y in (LABELS, found.labels)]
    assert errors == approx([0.165828, 0.134826], abs=1e-6)


def test_reweighting():
    found = reweighting(PDS, LABELS)
    assert found.weights[~REJECTED] == approx(np.take([2.2, 1.454545, 1.119048], BIN[~REJECTED]))
    assert found.weights.sum() == approx(1500)
    assert bad_rate(found) == approx(0.117345, abs=1e-6)
    assert coefficients(found) == approx(KNOWN, abs=1e-6)
    assert odds_ratio(found) is None


def test_a_band_without_accepts_joins_its_safer_neighbour():
    pds, labels = [0.9, 0.9, 0.5, 0.5, 0.1, 0.1], [NAN, NAN, 1, NAN, 0, 0]
    found = reweighting(pds, labels, bands=3)
    assert found.weights.tolist() == [0, 0, 4, 0, 1, 1]
    assert found.diagnostics.merged_share == approx(1 / 3)
    capped = reweighting(pds, labels, bands=3, max_weight=3)
    assert capped.diagnostics.capped_share == approx(1 / 6)
    assert capped.diagnostics.effective_size == approx(25 / 11)
    assert reweighting([0.9, 0.1], [1, NAN], bands=2).weights.tolist() == [2, 0]


def test_parcelling():
    found = parcelling(PDS, LABELS)
    assert inferred_bads(found) == approx([120, 27.272727, 4.761905])
    assert coefficients(found) == approx([-1.857894, -1.298184], abs=1e-6)
    assert odds_ratio(found) == approx(3.932321)
    drawn = parcelling(PDS, LABELS, seed=0)
    assert inferred_bads(drawn).tolist() == [120, 27, 5]
    assert np.array_equal(drawn.labels, parcelling(PDS, LABELS, seed=0).labels)


def test_parcelling_by_band_and_where_no_accept_is_bad():
    pds, labels = [0.4, 0.4, 0.9, 0.1, 0.2, 0.01], [1, 0, NAN, 0, 0, NAN]
    found = parcelling(pds, labels, uplift=[3, 2], bands=2)
    assert found.labels[found.inferred] == approx([1, 0.3])
    assert found.diagnostics.bands_without_bads == 1


def test_iterative_settles_at_once_on_the_hard_cutoff():
    found = iterative(PDS, LABELS, refit=lambda labelled: FROZEN.pds(coefficients(labelled)))
    assert (found.diagnostics.stop, found.diagnostics.rounds) == ("settled", 1)
    assert coefficients(found) == approx([-1.823984, -1.840274], abs=1e-6)


@pytest.mark.parametrize(
    ("rounds", "stop", "weights"), [(20, "cycle", [0.5, 0.5]), (1, "round limit", [0, 1])]
)
def test_an_iteration_that_never_settles_says_so(rounds, stop, weights):
    def contrary(found):
        return np.where(found.inferred, 0.1, 0.9)

    pds, labels = [0.1, 0.2, 0.9, 0.1], [0, 1, NAN, NAN]
    found = iterative(pds, labels, refit=contrary, bad_share=0.5, max_rounds=rounds)
    assert found.diagnostics.stop == stop
    assert found.weights[2:].tolist() == weights


@pytest.mark.parametrize("method", METHODS)
def test_without_rejects_nothing_changes(method):
    found = method(PDS[~REJECTED], LABELS[~REJECTED])
    assert np.array_equal(found.labels, LABELS[~REJECTED])
    assert (found.weights == 1).all()
    assert not found.inferred.any()


@pytest.mark.parametrize("method", METHODS)
def test_bad_input_is_refused(method):
    with pytest.raises(InputError, match="not between 0 and 1"):
        method([600, 620], [0, NAN])
    with pytest.raises(InputError, match="nothing to infer from"):
        method([0.1, 0.2], [NAN, NAN])


ROWS = st.lists(
    st.tuples(st.integers(1, 9), st.sampled_from([0, 1, NAN]), st.integers(1, 3)), max_size=30
)


@pytest.mark.parametrize("method", METHODS)
@settings(derandomize=True, deadline=None, max_examples=30)
@given(rows=ROWS)
def test_a_weight_is_a_repeated_row_at_any_scale_and_in_any_order(method, rows):
    tenths, labels, weights = np.array([(5, 0, 1), *rows]).T
    weighted = method(tenths / 10, labels, weights * 0.37)
    origin = np.repeat(np.arange(len(labels)), weights.astype(int))[::-1]
    repeated = method(tenths[origin] / 10, labels[origin])
    assert repeated.labels == approx(weighted.labels[origin], nan_ok=True)
    assert np.bincount(origin, repeated.weights) * 0.37 == approx(weighted.weights)
    known = ~np.isnan(labels)
    assert np.array_equal(weighted.labels[known], labels[known])
