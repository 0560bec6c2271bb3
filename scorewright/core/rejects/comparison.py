"""Comparing each method of reject inference with no inference, on one holdout sample."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from scorewright.core.card.bins import Codes
from scorewright.core.card.card import Card
from scorewright.core.evaluation.ranking import auc, compare
from scorewright.core.evaluation.tally import Tally
from scorewright.core.fitting.results import Fit
from scorewright.core.fitting.shortlist import NoCardError
from scorewright.core.rejects.applicants import InferenceSample, Overlap, overlap
from scorewright.core.rejects.bayesian import Bayesian, bayesian_evaluation, prior_pds
from scorewright.core.rejects.cards import Builder
from scorewright.core.rejects.evidence import NewlyApproved, kickout, newly_approved, odds_ratio
from scorewright.core.rejects.methods import Inference, InferenceDiagnostics
from scorewright.core.rejects.options import METHODS, USUAL_UPLIFT, InferenceOptions, Method
from scorewright.core.rejects.shares import evenly
from scorewright.core.rejects.sweep import SweepPoint, sweep_uplift
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats, weighted_mean

# The candidate that uses test lending and proxy labels, and infers nothing more.
GIVEN = "given_labels"
# In standard errors. It holds the chance of a false finding among five methods to 5%.
BEYOND_NOISE = 2.58
LEAST_GINI_CHANGE = 0.002
_ROWS_FOR_POINTS = 50_000

Finding = Literal["gain", "no gain", "loss"]


class Change(Value):
    """A method's figure less that of no inference, on the same rows."""

    value: float
    standard_error: float

    @property
    def beyond_noise(self) -> bool:
        return abs(self.value) > BEYOND_NOISE * self.standard_error > 0


class MethodFigures(Value):
    """One candidate's evidence. A figure is None where it does not exist."""

    # Observed, on the holdout's accepts.
    accepts_gini: float | None = None
    gini_change: Change | None = None
    kickout: float | None = None
    kickout_change: Change | None = None
    finding: Finding | None = None
    # Assumed or forecast.
    odds_ratio: float | None = None
    inferred_bad_rate: float | None = None
    rejects_mean_pd: float | None = None
    newly_approved: NewlyApproved | None = None
    bayesian: Bayesian | None = None
    # In points, on the development applicants.
    accepts_score_change: float | None = None
    rejects_score_change: float | None = None
    points_moved: dict[str, float] = Field(default_factory=dict)
    diagnostics: InferenceDiagnostics = Field(InferenceDiagnostics(), alias="handling")
    failure: str | None = None


class MethodComparison(Value):
    methods: dict[str, MethodFigures]  # "none" first
    overlap: Overlap
    sweep: tuple[SweepPoint, ...]
    sweep_terms: tuple[str, ...]


@dataclass(frozen=True)
class ComparedFits:
    """The evidence, each candidate's card as built, and the labels of the chosen one."""

    comparison: MethodComparison
    fits: dict[str, Fit]
    inference: Inference


def compare_methods(
    builder: Builder,
    holdout: InferenceSample | None,
    *,
    priors: Floats | None = None,
    plain: Fit | None = None,
) -> ComparedFits:
    """Build every method's card on the builder's applicants, and compare them all on `holdout`.

    `plain` is the card without any given labels, if the builder's known card already uses some.
    """
    development, chosen = builder.applicants, builder.options.method
    baseline, chosen_labels = plain or builder.known, builder.infer("none")
    given = baseline is not builder.known or chosen_labels.inferred.any()
    candidates: dict[str, Method] = {GIVEN: "none"} if given else {}
    fits, figures = {"none": baseline}, {"none": MethodFigures()}
    for name, method in (candidates | {method: method for method in METHODS}).items():
        inference = builder.infer(method)
        chosen_labels = inference if method == chosen else chosen_labels
        try:
            fits[name] = builder.build(inference)
        except NoCardError as error:
            if method == chosen:
                raise
            figures[name] = MethodFigures(failure=str(error))
            continue
        figures[name] = _score_changes(baseline.card, fits[name].card, development).model_copy(
            update={
                "odds_ratio": odds_ratio(inference),
                "inferred_bad_rate": weighted_mean(
                    inference.labels, inference.weights * inference.inferred
                ),
                "diagnostics": inference.diagnostics,
            }
        )
    if holdout is not None and all(holdout.weights[holdout.labels == y].any() for y in (0, 1)):
        if priors is None:
            priors = prior_pds(development, holdout, builder.options.uplift or USUAL_UPLIFT)
        on_holdout = _holdout_figures(fits, holdout, priors, builder.options, builder.seed)
        for name, measured in on_holdout.items():
            found = {key: getattr(measured, key) for key in measured.model_fields_set}
            figures[name] = figures[name].model_copy(update=found)
    comparison = MethodComparison(
        methods=figures,
        overlap=overlap(development, builder.rejection_chances),
        sweep=sweep_uplift(builder),
        sweep_terms=("intercept", *builder.fixed_bins.names),
    )
    return ComparedFits(comparison, fits, chosen_labels)


def _holdout_figures(
    fits: Mapping[str, Fit],
    holdout: InferenceSample,
    priors: Floats,
    options: InferenceOptions,
    seed: int,
) -> dict[str, MethodFigures]:
    labels, weights = holdout.labels, holdout.weights
    scored = {name: fit.card.score(holdout.features) for name, fit in fits.items()}
    pds = {name: frame["pd"].to_numpy() for name, frame in scored.items()}
    scores = {name: frame["score"].to_numpy() for name, frame in scored.items()}
    approval, match = options.kickout_approval, options.kickout_match
    kickouts = {
        name: kickout(scores["none"], own, labels, weights, approval=approval, match=match)
        for name, own in scores.items()
    }
    drawn = bayesian_evaluation(pds, labels, priors, weights, seed=seed)
    measured = {}
    for name, own in scores.items():
        gini = kicked = None
        if name != "none" and (paired := compare(own, scores["none"], labels, weights)):
            gini = Change(value=2 * paired.difference, standard_error=2 * paired.se)
        if name != "none" and (gap := kickouts[name] - kickouts["none"]).value is not None:
            kicked = Change(value=gap.value, standard_error=gap.standard_error)
        measured[name] = MethodFigures(
            accepts_gini=2 * (auc(Tally.of_rows(own, labels, weights)) or 0.0) - 1,
            gini_change=gini,
            kickout=kickouts[name].value,
            kickout_change=kicked,
            finding=gini and finding(gini, kicked),
            rejects_mean_pd=weighted_mean(pds[name], holdout.reject_weights),
            newly_approved=newly_approved(pds[name], labels, weights),
            bayesian=drawn[name],
        )
    return measured


def finding(gini: Change, kicked: Change | None) -> Finding:
    """Whether a method ranks better or worse than no inference, on observed outcomes alone.

    Kickout can only veto a gain. It rises under any reshuffle, even by noise, because the accepts
    that a reshuffle turns away lie near the cut-off and so are riskier than the rest.
    """
    if not gini.beyond_noise or abs(gini.value) < LEAST_GINI_CHANGE:
        return "no gain"
    if gini.value < 0:
        return "loss"
    return "no gain" if kicked and kicked.beyond_noise and kicked.value < 0 else "gain"


def _score_changes(before: Card, after: Card, applicants: InferenceSample) -> MethodFigures:
    """A characteristic's movement is its mean absolute change, less any shift of all its bins."""
    rows = np.flatnonzero(applicants.weights)
    rows = rows[evenly(len(rows), _ROWS_FOR_POINTS)]
    features, weights = applicants.features[rows], applicants.weights[rows]
    old, new = (_points(card, card.assign(features)) for card in (before, after))
    changes = {
        name: new.get(name, 0) - old.get(name, 0) + np.zeros(len(rows)) for name in old | new
    }
    total = np.sum(list(changes.values()), axis=0)
    return MethodFigures(
        accepts_score_change=weighted_mean(total, applicants.accept_weights[rows]),
        rejects_score_change=weighted_mean(total, applicants.reject_weights[rows]),
        points_moved={
            name: np.average(np.abs(each - np.average(each, weights=weights)), weights=weights)
            for name, each in changes.items()
        },
    )


def _points(card: Card, assigned: Mapping[str, Codes]) -> dict[str, Floats]:
    return {
        each.name: np.array([float(bin_.points) for bin_ in each.bins]).take(assigned[each.name])
        for each in card.characteristics
    }
