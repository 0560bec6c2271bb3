import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.card.scaling import Scaling
from scorewright.core.errors import InputError
from scorewright.core.strategy.amounts import Amounts, Stakes
from scorewright.core.strategy.applicants import Applicants
from scorewright.core.strategy.cutoffs import break_even_score
from scorewright.core.strategy.rules import CutoffRule, choose
from scorewright.core.strategy.swaps import swap_sets
from support.judged import T_LABELS, T_SCORES

STAKES = Stakes(gain=1, loss=8)


def applicants(scores, labels, weights=1.0, rejected=False, pds=0.1, exposure=1.0, **old):
    scores, labels, weights, pds, exposure, old_scores = (
        np.broadcast_to(np.asarray(each, float), len(scores))
        for each in (scores, labels, weights, pds, exposure, old.get("old_scores", np.nan))
    )
    rejected = np.broadcast_to(rejected, len(scores))
    amounts = Amounts.of_applicants(weights, labels, rejected, pds, exposure)
    return Applicants(scores, amounts, old_scores, old.get("old_approved"))


def chosen(written, people, stakes=STAKES):
    return choose(CutoffRule.model_validate(written), people.strategy, stakes, people.old_rates)


T = applicants(T_SCORES, T_LABELS)


def test_the_worked_strategy_table():
    strategy, approved = T.strategy, T.strategy.approved
    assert strategy.cutoffs.tolist() == [527, 554, 574]
    assert strategy.approval_rate == pytest.approx([1, 0.75, 0.42])
    assert (approved.goods.tolist(), approved.bads.tolist()) == ([900, 700, 400], [100, 50, 20])
    assert approved.bad_rate == pytest.approx([0.1, 0.066667, 0.047619], abs=1e-6)
    assert approved.profit(STAKES).tolist() == [100, 300, 240]
    scale = Scaling(points=600, odds=50, pdo=20)
    assert break_even_score(STAKES, scale) == pytest.approx(547.12, abs=0.005)


@pytest.mark.parametrize(
    ("written", "cutoff"),
    [
        *[({"odds": 12}, 554), ({"odds": 14}, 554), ({"bad_rate": 0.05}, 574)],
        *[({"approval_rate": 0.7}, 554), ({"approval_rate": 0.75}, 554), ({"goods": 400}, 574)],
        *[({"bads": 49}, 574), ({"bads": 50}, 554), ("ks", 554), ("profit", 554), (540.2, 541)],
    ],
)
def test_the_worked_cutoffs(written, cutoff):
    assert chosen(written, T) == cutoff


def test_equal_optima_go_to_the_higher_cutoff():
    assert chosen("profit", T, Stakes(gain=0.1, loss=1)) == 574  # The middle band breaks even.


@pytest.mark.parametrize(
    ("written", "people", "message"),
    [
        ({"odds": 21}, T, "best odds are 20 to 1"),
        ({"bad_rate": 0.01}, T, "lowest bad rate is 4.76%"),
        ({"goods": 901}, T, "only 900"),
        ({"bads": 19}, T, "highest score alone has 20"),
        ("same_bad_rate", T, "no old decision"),
        ("profit", applicants([1, 2], [0, 1]), "none makes a profit"),
        ("ks", applicants(-T_SCORES, T_LABELS), "none declines a larger share"),
        ("ks", applicants([5, 5], [0, 1]), "none declines a larger share"),
        ("ks", applicants([1, 2], [0, 0]), "none declines a larger share"),
        ({"odds": 1}, applicants([1, 2], [np.nan, np.nan]), "no applicant has an outcome"),
    ],
)
def test_a_target_that_no_cutoff_meets_says_so(written, people, message):
    with pytest.raises(InputError, match=message):
        chosen(written, people)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.integers(1, 4)), min_size=1),
    st.integers(1, 10),
    st.sampled_from([1, 0.1, 1 / 3]),
)
def test_rules_agree_with_trying_every_cutoff_at_any_scale_of_weights(rows, tenths, scale):
    def weight(cutoff, only_bads=False):
        return sum(w for score, bad, w in rows if score >= cutoff and (bad or not only_bads))

    scores, labels, weights = np.array(rows, float).T
    people = applicants(scores, labels, weights * scale)
    reaching = [c for c in scores if 10 * weight(c) >= tenths * weight(0)]
    assert chosen({"approval_rate": tenths / 10}, people) == max(reaching)
    if safe := [c for c in scores if 10 * weight(c, True) <= tenths * weight(c)]:
        assert chosen({"bad_rate": tenths / 10}, people) == min(safe)
    else:
        with pytest.raises(InputError):
            chosen({"bad_rate": tenths / 10}, people)


def test_rejects_count_apart_and_resolve_as_often_as_accepts():
    # Two of the four accepts have an outcome, so half of the reject's weight gets one.
    people = applicants(
        [1] * 5,
        [0, 1, np.nan, np.nan, np.nan],
        weights=[1, 1, 1, 1, 4],
        rejected=np.arange(5) == 4,
        pds=[0.1, 0.2, 0.9, 0.9, 0.75],
        exposure=[100, 10, 7, 7, 20],
    )
    all_ = people.strategy.approved.at(0)
    assert (all_.applicants, all_.goods, all_.bads) == (8, 1, 1)
    assert (all_.inferred_goods, all_.inferred_bads, all_.bad_rate) == (0.5, 1.5, 0.625)
    assert (all_.observed_profit(STAKES), all_.inferred_profit(STAKES)) == (20, 10 - 240)
    assert all_.expected_loss(STAKES) == pytest.approx(8 * (10 + 2 + 30))


def swapped(scores):
    """Both approve 700 (21 bad), swap-in 100 (6), swap-out 100 (15), both decline 100 (30)."""
    counts = [679, 21, 94, 6, 85, 15, 70, 30]
    old = np.repeat([True, False, True, False], [700, 100, 100, 100])
    new = np.repeat(np.repeat(scores, 2), counts)
    return applicants(new, np.repeat([0, 1] * 4, counts), old_approved=old)


def test_the_worked_swap_sets():
    people = swapped([600, 580, 560, 540])
    swaps = swap_sets(people, people.scores >= 600, as_set=True)
    same_approval, same_bad_rate, as_set = swaps.sets
    assert [cell.applicants for cell in same_approval.cells] == [700, 100, 100, 100]
    assert [cell.bads for cell in same_approval.cells] == [21, 6, 15, 30]
    old, new = swaps.old_approved, same_approval.approved
    assert (old.applicants, new.applicants) == (800, 800)
    assert (old.bad_rate, new.bad_rate) == (0.045, 0.03375)
    assert (same_approval.cutoff, same_bad_rate.cutoff, as_set.cutoff) == (580, 580, None)


def test_a_worse_card_gains_on_neither_count():
    people = swapped([600, 540, 560, 580])
    assert not swap_sets(people, people.scores >= 560, as_set=False).gains_on_both


def test_without_a_decision_the_old_score_approves_as_many_of_those_who_have_one():
    scores, labels, old = np.repeat([[4, 3, 2, 1, 9], [0, 0, 1, 1, 0], [9, 6, 8, 7, np.nan]], 10, 1)
    people = applicants(scores, labels, old_scores=old)
    swaps = swap_sets(people, people.scores >= 3, as_set=False)
    assert swaps.assumed_rate == 0.5
    assert [cell.bads for cell in swaps.sets[0].cells] == [0, 0, 10, 10]
    assert [swap.cutoff for swap in swaps.sets] == [3, 1, 2]
    assert swap_sets(T, T.scores >= 554, as_set=True) is None


def test_a_swap_set_of_under_ten_rows_keeps_its_size_and_no_outcome():
    old = np.arange(49) < 20
    people = applicants(np.repeat([2, 1], [29, 20]), np.arange(49) % 2, old_approved=old)
    both, swap_in, swap_out, _ = swap_sets(people, people.scores >= 2, as_set=True).sets[-1].cells
    assert (both.bads, swap_out.bads) == (10, 0)
    assert swap_in.model_dump(exclude_none=True) == {"applicants": 9, "share": 9 / 49}
