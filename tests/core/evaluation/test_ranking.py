import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.errors import InputError
from scorewright.core.evaluation.ranking import compare, ranking
from scorewright.core.evaluation.tally import Tally
from support.judged import E_LABELS, E_PDS, T_BANDS, T_ROWS

NINE_TOTALS = [173402, 363116, 558965, 1167112, 1089056, 871794, 709425, 600909, 264135]
NINE_BADS = [5782, 4366, 3110, 2212, 876, 326, 137, 87, 18]

whole_scores = st.integers(-3, 3).map(float)
any_scores = st.one_of(
    st.floats(allow_nan=False), st.integers(0, 40).map(lambda step: 1 + step * 2.0**-52)
)
weighted_rows = st.sampled_from([whole_scores, any_scores]).flatmap(
    lambda scores: st.lists(
        st.tuples(scores, st.booleans(), st.floats(0.1, 9)), min_size=4, max_size=40
    ).filter(lambda rows: 2 <= sum(bad for _, bad, _ in rows) <= len(rows) - 2)
)


def wins(scores, bad):
    """For each bad (row) and good (column): 1 if the bad scores lower, a half if they tie."""
    bads, goods = scores[bad][:, None], scores[~bad][None, :]
    return (bads < goods) + 0.5 * (bads == goods)


def slow_error(pairs, bad, weights):
    by_class = (
        (np.average(pairs, axis=1, weights=weights[~bad]), weights[bad]),
        (np.average(pairs, axis=0, weights=weights[bad]), weights[~bad]),
    )
    return np.sqrt(
        sum(
            len(w)
            / (len(w) - 1)
            * (w**2 * (v - np.average(v, weights=w)) ** 2).sum()
            / w.sum() ** 2
            for v, w in by_class
        )
    )


def test_four_rows_by_hand():
    found = ranking(Tally.of_rows(-E_PDS, E_LABELS))
    assert (found.auc, found.gini, found.ks) == pytest.approx((0.75, 0.5, 0.5))
    assert found.auc_se == pytest.approx(0.353553, abs=1e-6)
    assert found.auc_interval[1] == 1
    assert ranking(Tally.of_rows(-E_PDS, E_LABELS, [1, 3, 1, 1])).auc == pytest.approx(0.625)


def test_ks_is_taken_only_between_distinct_scores():
    risky = np.array([0, 1, 1, 0, 1, 1, 0, 1, 1, 1])
    found = ranking(Tally.of_rows(-risky, [0, 1, 1, 0, 1, 0, 1, 1, 1, 1]))
    assert (found.ks, found.auc) == pytest.approx((0.5238095, 0.761905), abs=1e-6)


@pytest.mark.parametrize("tally", [T_BANDS, T_ROWS])
def test_bands_and_rows_agree(tally):
    found = ranking(tally)
    assert (found.auc, found.gini, found.ks) == pytest.approx(
        (0.672222, 0.344444, 0.277778), abs=1e-6
    )
    assert found.auc_se == pytest.approx(0.026970, abs=1e-6)
    assert found.auc_interval == pytest.approx((0.6194, 0.7251), abs=1e-4)
    assert (found.rows, found.bads, found.ks_score) == (1000, 100, 527)
    half_width = 1.96 * np.sqrt(0.5 * 0.5 / 99 + (2 / 9) * (7 / 9) / 899)
    assert found.ks_interval == pytest.approx(
        (found.ks - half_width, found.ks + half_width), abs=1e-5
    )


def test_nine_bands():
    found = ranking(Tally.of_bands(NINE_TOTALS, NINE_BADS))
    assert (found.auc, found.ks) == pytest.approx((0.866659, 0.596644), abs=1e-6)


def test_constant_and_reversed_scores():
    constant = ranking(Tally.of_rows([5, 5, 5], [0, 1, 1]))
    assert (constant.auc, constant.ks, constant.auc_interval) == (0.5, 0, None)
    assert ranking(Tally.of_rows(E_PDS, E_LABELS)).auc == pytest.approx(0.25)


@pytest.mark.parametrize("labels", [[], [0, 0], [1, 1], [None, None]])
def test_an_absent_class_gives_nulls(labels):
    found = ranking(Tally.of_rows([0.5, 2][: len(labels)], labels))
    assert (found.auc, found.gini, found.ks) == (None, None, None)


def test_rows_without_score_label_or_weight_are_counted_and_left_out():
    found = ranking(Tally.of_rows([1, 2, None, 0, 0], [1, 0, 1, None, 0], [1, 1, 1, 1, 0]))
    assert (found.rows, found.left_out, found.auc, found.bad_rate) == (2, 3, 1, 0.5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Tally.of_bands([5, 5], [1, 6]), "Band 2 has more bads"),
        (lambda: Tally.of_bands([5, None], [1, 1]), "needs a total"),
        (lambda: Tally.of_bands([5, 5], [1, 1], [2, 1]), "must rise"),
        (lambda: Tally.of_rows([1, 2, 3], [0, 1]), "3 scores for 2 labels"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@given(weighted_rows, st.sampled_from([1e-3, 1, 1e4]))
@settings(derandomize=True, deadline=None)
def test_equals_counting_every_pair_at_any_scale_of_weights(rows, scale):
    scores, bad, weights = map(np.array, zip(*rows, strict=True))
    found, pairs = ranking(Tally.of_rows(scores, bad, weights * scale)), wins(scores, bad)
    assert found.auc == pytest.approx(
        np.average(pairs, weights=np.outer(weights[bad], weights[~bad]))
    )
    assert found.auc_se == pytest.approx(slow_error(pairs, bad, weights), abs=1e-9)
    below = [np.average(scores[c, None] <= scores, axis=0, weights=weights[c]) for c in (bad, ~bad)]
    assert found.ks == pytest.approx(np.abs(below[0] - below[1]).max())


@given(weighted_rows)
@settings(derandomize=True, deadline=None, max_examples=40)
def test_paired_comparison_equals_counting_every_pair(rows):
    first, bad, weights = map(np.array, zip(*rows, strict=True))
    second = np.roll(first, 1)
    found, gaps = compare(first, second, bad, weights), wins(first, bad) - wins(second, bad)
    pair_weights = np.outer(weights[bad], weights[~bad])
    assert found.difference == pytest.approx(np.average(gaps, weights=pair_weights), abs=1e-9)
    assert found.se == pytest.approx(slow_error(gaps, bad, weights), abs=1e-9)


def test_comparison_uses_only_rows_with_both_scores():
    found = compare([1, 2, 3, 4, 9], [1, 2, 3, 4, None], [1, 0, 1, 0, 1])
    assert (found.difference, found.p_value) == (0, 1)
    assert compare([1, 2], [2, 1], [0, 1]) is None


def test_the_interval_covers_the_truth_under_unequal_weights():
    random, truth, covered = np.random.default_rng(0), 0.76025, 0  # Phi(1 / sqrt(2))
    for _ in range(400):
        bad = np.arange(400) < 150
        tally = Tally.of_rows(random.normal(size=400) - bad, bad, random.choice([1, 8], 400))
        low, high = ranking(tally).auc_interval
        covered += low < truth < high
    assert 0.92 < covered / 400 < 0.98


@given(weighted_rows, st.integers(2, 10))
@settings(derandomize=True, deadline=None, max_examples=40)
def test_banding_keeps_the_totals_and_never_raises_ks(rows, bands):
    tally = Tally.of_rows(*zip(*rows, strict=True))
    banded = tally.banded(tally.equal_cuts(bands))
    assert len(banded.scores) <= bands
    assert banded.totals.all()
    assert banded.bads.sum() == pytest.approx(tally.bads.sum())
    assert ranking(banded).ks <= ranking(tally).ks + 1e-12
