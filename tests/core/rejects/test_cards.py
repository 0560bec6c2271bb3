import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from scorewright.core.errors import InputError
from scorewright.core.fitting.options import CardOptions
from scorewright.core.rejects.applicants import InferenceSample, overlap
from scorewright.core.rejects.cards import Builder, fit_with_rejects
from scorewright.core.rejects.comparison import GIVEN, compare_methods
from scorewright.core.rejects.options import METHODS, InferenceOptions
from scorewright.core.rejects.sweep import sweep_uplift
from support.applicants import fitted
from support.rejects import declined_on_income, table_t

FEATURES, LABELS, TRUTH, OLD = declined_on_income()
REJECTED = np.isnan(LABELS)


def card_by(method, features=FEATURES, labels=LABELS, weights=None, card="woe", **given):
    options = InferenceOptions(method=method), CardOptions(method=card)
    return fit_with_rejects(features, labels, weights, *options, **given)


def points(fit):
    return fit.card.points_table().select("characteristic", "bin", "points").rows()


def builder(old=OLD, **given):
    applicants = InferenceSample.of(FEATURES, LABELS, old_scores=old, **given)
    return Builder(fitted(FEATURES, LABELS), applicants)


def test_the_sweep():
    features, labels, *_ = table_t()
    swept = sweep_uplift(Builder(fitted(features, labels), InferenceSample.of(features, labels)))
    one, three = swept[0], swept[3]
    assert [point.uplift for point in swept] == [1, 1.5, 2, 3, 4]
    assert one.coefficients == approx([-2.197225, -1], abs=1e-6)
    assert one.swapped_in == one.swapped_out == 0
    assert (three.inferred_bads, three.odds_ratio) == approx((228.051948, 7.547278))
    assert three.coefficients == approx([-1.579393, -1.537712], abs=2e-6)
    assert three.swapped_out == approx(550 / 1500)


@pytest.mark.parametrize("card", ["woe", "joint"])
@pytest.mark.parametrize("method", METHODS)
def test_the_card_counts_only_observed_outcomes(method, card):
    fit = card_by(method, card=card)
    assert fit.rows == (~REJECTED).sum()
    for each in fit.card.characteristics:
        bins = each.assign(FEATURES[each.name])[~REJECTED]
        for figure, values in (("rows", None), ("bads", LABELS[~REJECTED])):
            expected = np.bincount(bins, values, len(each.bins))
            assert [getattr(bin_, figure) for bin_ in each.bins] == approx(expected)


def test_inferred_labels_do_not_shrink_the_standard_errors():
    features, labels, *_ = table_t()
    known, fit = fitted(features, labels), card_by("fuzzy", features, labels)
    assert fit.regression.terms[1].standard_error == approx(0.165828, rel=0.01)
    bins = fit.card.characteristics[0].bins[:3]
    assert [b.inferred_goods + b.inferred_bads for b in bins] == approx([300, 150, 50])
    assert fit.regression.deviance == approx(known.regression.deviance, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_no_rejects_give_the_known_card(method):
    assert card_by(method, labels=TRUTH) == fitted(FEATURES, TRUTH)


@pytest.mark.parametrize("method", METHODS)
def test_neither_the_order_of_rows_nor_the_scale_of_weights_matters(method):
    turned = card_by(method, FEATURES.reverse(), LABELS[::-1], np.full(len(LABELS), 7.0))
    assert points(turned) == points(card_by(method))


def test_an_uplift_raises_the_pds_of_rejects_most():
    before, after = (
        card_by(m).card.score(FEATURES)["pd"].to_numpy() for m in ("none", "parcelling")
    )
    assert (after - before)[REJECTED].mean() > 2 * (after - before)[~REJECTED].mean() > 0


def test_rejects_that_lack_a_characteristic_are_refused():
    blanked = FEATURES.with_columns(pl.when(pl.Series(~REJECTED)).then("debt"))
    with pytest.raises(InputError, match="The rejects lack 'debt'"):
        card_by("fuzzy", blanked)


@pytest.mark.parametrize("method", METHODS)
def test_proxy_labels_come_first(method):
    matched = REJECTED & (np.arange(len(TRUTH)) % 2 == 0)
    found = builder(proxies=np.where(np.arange(len(TRUTH)) % 2 == 0, TRUTH, np.nan)).infer(method)
    assert np.array_equal(found.labels[matched], TRUTH[matched])
    assert found.inferred[matched].all()
    assert not found.inferred[~REJECTED].any()
    if method != "hard_cutoff" and method != "iterative":
        assert found.weights.sum() == approx(len(TRUTH))


def test_a_strict_cut_off_leaves_its_rejects_without_comparable_accepts():
    strict = builder()
    assert overlap(strict.applicants, strict.rejection_chances).uncovered_share == approx(0.3, 0.2)
    labels = np.where(np.arange(len(TRUTH)) % 3 == 0, np.nan, TRUTH)
    even = Builder(fitted(FEATURES, labels), InferenceSample.of(FEATURES, labels))
    assert overlap(even.applicants, even.rejection_chances).uncovered_share == 0


def test_the_comparison_judges_every_method_on_the_same_holdout():
    features, labels, _, old = declined_on_income(seed=5)
    compared = compare_methods(builder(), InferenceSample.of(features, labels, old_scores=old))
    figures = compared.comparison.methods
    assert list(figures) == ["none", *METHODS]
    accepted = ~np.isnan(labels)
    for name, fit in compared.fits.items():
        scores = fit.card.score(features)["score"].to_numpy()[accepted]
        order = np.sign(scores[labels[accepted] == 0][:, None] - scores[labels[accepted] == 1])
        assert figures[name].accepts_gini == approx(order.mean())
    assert figures["fuzzy"].finding == "no gain"
    assert figures["parcelling"].odds_ratio > figures["fuzzy"].odds_ratio > 1
    assert figures["parcelling"].rejects_score_change < figures["parcelling"].accepts_score_change
    assert max(figures["hard_cutoff"].points_moved.values()) > 1


def test_without_a_holdout_nothing_is_judged():
    figures = compare_methods(builder(proxies=TRUTH), None).comparison.methods
    assert list(figures) == ["none", GIVEN, *METHODS]
    assert {each.finding for each in figures.values()} == {None}
    assert figures[GIVEN].inferred_bad_rate == approx(TRUTH[REJECTED].mean())
