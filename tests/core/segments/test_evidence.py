import numpy as np
import polars as pl
import pytest

from scorewright.core.binning.prebins import prebin
from scorewright.core.binning.sample import Sample
from scorewright.core.card.predicate_sql import parse_predicate
from scorewright.core.card.predicates import columns_read, matches
from scorewright.core.card.scaling import Scaling
from scorewright.core.evaluation.tally import Tally
from scorewright.core.segments.alignment import alignment_line, odds_groups
from scorewright.core.segments.mining import RuleHits, ScoredOutcomes, measure_rules, mine_rules
from scorewright.core.segments.profile import contrasts, trends


def test_the_worked_alignment():
    line = alignment_line(Tally.of_bands([765, 765, 765], [153, 85, 45], [500, 550, 600]))
    assert (line.intercept, line.slope) == pytest.approx((-5.545177, 0.013863), abs=1e-6)
    assert line.aligned(550, Scaling(points=400, odds=1, pdo=40)) == pytest.approx(520)


def test_pure_groups_are_merged():
    scores, goods, bads = odds_groups(Tally.of_bands([10] * 4, [10, 4, 2, 0], [1, 2, 3, 4]), 10)
    assert (scores.tolist(), goods.tolist(), bads.tolist()) == ([1.5, 3.5], [6, 18], [14, 2])


def test_a_planted_line_is_recovered_and_a_falling_one_is_not_used():
    rng = np.random.default_rng(0)
    scores = rng.normal(600, 40, 200_000).round()
    labels = rng.random(len(scores)) < 1 / (1 + np.exp(-9 + 0.02 * scores))
    line = alignment_line(Tally.of_rows(scores, labels))
    assert line.slope == pytest.approx(0.02, rel=0.03)
    assert line.intercept + line.slope * 600 == pytest.approx(3, abs=0.03)
    assert alignment_line(Tally.of_rows(-scores, labels)) is None


def simpson(times):
    cells = [(0, 1, 8, 400), (0, 2, 1, 100), (1, 1, 20, 100), (1, 2, 60, 400)]
    rows = [(s, income, n < bads) for s, income, bads, total in cells for n in range(total)] * times
    segments, income, labels = np.array(rows, dtype=int).T
    sample = Sample.of(prebin(pl.DataFrame({"income": income})), labels * 1.0, np.ones(len(rows)))
    return trends(sample, segments, 2)[0]


def test_simpsons_paradox_is_measured_and_flagged_once_it_is_clear():
    found = simpson(1)
    assert found.pooled[:2] == pytest.approx((0.056, 0.122))
    assert [trend[:2] for trend in found.segments] == [(0.02, 0.01), (0.2, 0.15)]
    assert not found.reverses_against_pool
    assert simpson(20).reverses_against_pool
    assert not simpson(20).reverses_between_segments


def test_a_profile_by_hand():
    values, members = np.array([0, 2, 4, 6, np.nan]), np.array([1, 1, 0, 0, 1], bool)
    assert contrasts(values, np.ones(5), members) == pytest.approx((-2 / 5**0.5, 0.8))


def pocket(rate):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({name: rng.random(20_000).round(2) for name in "abcd"})
    inside = ((frame["a"] >= 0.8) & (frame["b"] < 0.2)).to_numpy()
    labels = (rng.random(20_000) < np.where(inside, rate, 0.05)).astype(float)
    sample = Sample.of(prebin(frame), labels, np.ones(20_000))
    return mine_rules(sample, frame, [], 3, 0.01), frame, inside


def test_a_planted_pocket_is_mined_as_one_short_rule():
    (rule, *_), frame, inside = pocket(0.6)
    assert set(columns_read(rule)) == {"a", "b"}
    assert (matches(rule, frame).to_numpy() != inside).sum() < 0.15 * inside.sum()


def test_noise_gives_no_rule():
    assert pocket(0.05)[0] == []


def test_a_rules_figures_by_hand():
    rows = ScoredOutcomes(
        frame=pl.DataFrame({"x": [1, 2, 3, 4, None]}),
        labels=np.array([1.0, 0, 1, 0, 0]),
        weights=np.array([2.0, 1, 1, 3, 3]),
        pds=np.array([0.2, 0.1, 0.1, 0.1, 0.1]),
        approved=np.array([0, 1, 1, 1, 1], bool),
    )
    first, second, none = measure_rules([*map(parse_predicate, ["x < 2", "x < 4", "x > 9"])], rows)
    assert (first.hit_rate, first.overlap, first.approved_bad_rate) == (0.2, 0, None)
    assert (second.hit_rate, second.bad_rate, second.lift) == pytest.approx((0.4, 0.75, 2.5))
    assert (second.overlap, second.approved_share, second.approved_bad_rate) == (0.5, 0.5, 0.5)
    assert second.bads_over_expected == pytest.approx(5)
    assert (none.rows, none.confirms(1)) == (0, False)


@pytest.mark.parametrize(
    ("rows", "approved", "shown"),
    [(9, 1, (None, None)), (10, 0.9, (0.5, None)), (10, 1, (0.5, 0.4))],
)
def test_a_rules_rates_are_held_back_under_ten_rows(rows, approved, shown):
    rates = {"bad_rate": 0.5, "approved_share": approved, "approved_bad_rate": 0.4}
    hits = RuleHits(rows=rows, hit_rate=0.1, **rates).without_small_groups()
    assert (hits.bad_rate, hits.approved_bad_rate) == shown
