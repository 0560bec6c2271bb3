from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.card.reasons import REASON_COLUMNS, Reasons, reasons_of
from support import cards
from support.applicants import applicants, fitted


def reasons_for(points, averages, **words):
    """The reasons of one applicant who earns these points."""
    card = cards.card_of(
        *(cards.numbers(name, [], [worth], missing=0) for name, worth in points.items()),
        reasons=Reasons(method="all_applicants", reference=averages, **words),
    )
    scored = card.score(pl.DataFrame(dict.fromkeys(points, 1.0)), reasons=True)
    return list(scored.select(REASON_COLUMNS).row(0))


def test_the_largest_positive_shortfalls_come_first():
    found = reasons_for({"a": 20, "b": 35, "c": 10, "d": 5}, {"a": 30, "b": 32, "c": 25, "d": 5})
    assert found == ["c", "a", None, None]


def test_there_are_four_at_most_and_ties_go_by_name():
    points = dict(zip("fBdaEc", range(6), strict=True))
    assert reasons_for(points, {n: p + 0.1 for n, p in points.items()}) == list("aBcd")


def test_characteristics_that_share_their_words_are_one_reason():
    wording = {"a": "Debts", "b": "Debts", "c": "Income"}
    found = reasons_for(dict.fromkeys("abc", 0), {"a": 4, "b": 4, "c": 6}, wording=wording)
    assert found == ["Debts", "Income", None, None]


def test_huge_points_do_not_overflow():
    assert reasons_for({"a": 0, "b": 0}, {"a": 5e6, "b": 9e9})[:2] == ["b", "a"]


def test_a_missing_value_has_its_own_words():
    words = {"wording": {"age": "Too young"}, "missing": {"age": "No age given"}}
    reasons = Reasons(method="near_cutoff", reference={"age": 520, "home": 0}, **words)
    frame = pl.DataFrame({"age": [20, None, 40], "home": "own"})
    found = cards.plain_card(reasons=reasons).score(frame, reasons=True)
    assert found["reason_1"].to_list() == ["Too young", "No age given", None]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(cards.random_cards(), st.data())
def test_reasons_agree_with_sorting_each_row(card, data):
    wording = {name: data.draw(st.sampled_from("pqrstuvw")) for name in card.names}
    reference = {name: data.draw(st.integers(0, 300)) / 2 for name in card.names}
    reasons = Reasons(method="near_cutoff", reference=reference, wording=wording)
    card = card.model_copy(update={"reasons": reasons})
    for row in card.score(cards.hard_values(card), reasons=True, points=True).iter_rows(named=True):
        short = Counter()
        for name in sorted(card.names):
            short[wording[name]] += reference[name] - row[f"points_{name}"]
        expected = [words for words, gap in short.most_common(4) if gap > 0]
        assert [row[column] for column in REASON_COLUMNS if row[column]] == expected
        assert sum(row[f"points_{name}"] for name in card.names) == row["score"]


def test_a_card_fitted_in_python_compares_with_its_own_sample():
    features, labels = applicants()
    weights = np.random.default_rng(0).choice([1.0, 3.0], len(labels))
    card = cards.Scorecard.of(fitted(features, labels, weights).card)
    scored = card.score(features, points=True, reasons=True)
    means = {name: np.average(scored[f"points_{name}"], weights=weights) for name in card.names}
    assert reasons_of(card).reference == pytest.approx(means, abs=1e-3)
    many = card.score(pl.concat([features] * 25), points=True, reasons=True)
    assert many.equals(pl.concat([scored] * 25))
    assert card.score(features.clear(), reasons=True).shape == (0, 6)
