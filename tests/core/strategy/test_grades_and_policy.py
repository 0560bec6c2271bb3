import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from scorewright.core.card.predicate_sql import parse_predicate
from scorewright.core.card.scaling import Scaling
from scorewright.core.errors import InputError
from scorewright.core.evaluation.calibration import jeffreys
from scorewright.core.evaluation.tally import Tally
from scorewright.core.strategy.grades import find_grades, graded, lowest_score_within, with_terms
from scorewright.core.strategy.policy import Grade, Policy, Threshold
from support.judged import T_ROWS

SCALE = Scaling(points=600, odds=50, pdo=20)
GRADES = (
    Grade(name="A", lowest_score=600, limit=900, price=0.05),
    Grade(name="B", lowest_score=550, limit=300, price=0.1),
    Grade(name="C", lowest_score=None, limit=50),
)
WEB = Threshold(segment="web", when=parse_predicate("channel = 'web'"), approve_from=600)
REST = Threshold(segment="rest", approve_from=560, refer_from=549)


def test_grade_one_is_the_safest():
    found = find_grades(T_ROWS, 15, 0.03)
    assert [(g.name, g.lowest_score) for g in found] == [("1", 574), ("2", 554), ("3", None)]
    assert [g.lowest_score for g in find_grades(T_ROWS, 15, 0.3)] == [574, None]


@pytest.mark.parametrize("bads", [[0, 0, 0], [5, 5, 5], [1, 2, 3]])
def test_a_score_that_does_not_rank_gets_one_grade(bads):
    assert len(find_grades(Tally.of_bands([10, 10, 10], bads), 15, 0.03)) == 1


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 20), st.sampled_from([0.03, 0.05, 0.2]))
def test_grades_rise_in_risk_and_hold_their_share(seed, most, min_share):
    random = np.random.default_rng(seed)
    scores = random.normal(540, 30, 800).round()
    labels, weights = random.random(800) < SCALE.pd(scores), random.choice([1.0, 3.0], 800)
    grades = find_grades(Tally.of_rows(scores, labels, weights), most, min_share)
    grade = Policy(grades=grades).grade_of(scores)
    totals = np.bincount(grade, weights)
    assert len(totals) == len(grades) <= most
    assert totals.min() >= min_share * weights.sum() - 1e-9
    assert (np.diff(np.bincount(grade, weights * labels) / totals) > 0).all()
    assert grades == find_grades(Tally.of_rows(scores, labels, weights / 7), most, min_share)


def test_a_pd_on_the_bound_of_a_master_grade_is_in_it():
    assert lowest_score_within(1 / 51, SCALE) == 600
    assert lowest_score_within(1 / 51 - 1e-6, SCALE) == 601


def test_a_master_grade_is_tested_against_its_own_pd_and_empty_ones_count():
    grades = Grade(name="A", lowest_score=700), Grade(name="B", lowest_score=None, pd=0.02)
    found = graded(Tally.of_bands([1000], [30], [500]), Policy(grades=grades), SCALE)
    assert found.outcomes[0] is None
    assert jeffreys(found.outcomes[1]) == pytest.approx(0.016238, abs=1e-6)
    assert found.concentration.index == pytest.approx(1)


def test_terms_must_cover_every_grade_that_may_be_approved():
    assert with_terms(GRADES, {"limit": {"A": 2, "B": 1}}, 550)[2].limit is None
    with pytest.raises(InputError, match="none for grade C"):
        with_terms(GRADES, {"limit": {"A": 2, "B": 1}}, 549)
    with pytest.raises(InputError, match="no grade 'D'"):
        with_terms(GRADES, {"price": {"D": 2}}, 550)


def test_a_policy_on_and_beside_every_cut():
    cases = [
        (600, "web", "A", "approve", 900, 0.05),
        (599, "web", "B", "decline", None, None),
        (560, None, "B", "approve", 300, 0.1),
        (559, "boat", "B", "refer", 300, 0.1),
        (550, "shop", "B", "refer", 300, 0.1),
        (549, "shop", "C", "refer", 50, None),
        (548, "shop", "C", "decline", None, None),
    ]
    names = ["score", "channel", "grade", "decision", "limit", "price"]
    frame = pl.DataFrame(cases, schema=names, orient="row")
    policy = Policy.model_validate_json(
        Policy(grades=GRADES, cutoffs=(WEB, REST)).model_dump_json()
    )
    for rows in (frame, frame[2], frame.clear()):
        assert (
            policy.apply(rows.select("score"), rows).to_dicts() == rows.drop("channel").to_dicts()
        )
    with pytest.raises(InputError, match="no column 'channel'"):
        policy.apply(frame.select("score"), frame.drop("channel"))


def test_no_cutoff_means_no_decision():
    scored = pl.DataFrame({"score": [1]})
    assert Policy().apply(scored, scored).columns == ["score"]
    assert "decision" not in Policy(grades=GRADES).apply(scored, scored).columns


@pytest.mark.parametrize(
    "parts",
    [
        *({"grades": g} for g in (GRADES[:2], GRADES[::-1], (GRADES[1], GRADES[0], GRADES[2]))),
        *({"cutoffs": c} for c in ((WEB,), (REST, WEB), (REST, REST))),
    ],
)
def test_a_policy_that_leaves_someone_out_is_refused(parts):
    with pytest.raises(ValidationError):
        Policy(**parts)
