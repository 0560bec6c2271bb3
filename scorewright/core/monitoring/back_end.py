"""The back-end report: how matured accounts turned out, against the baseline's accounts."""

import math
from itertools import pairwise

import numpy as np
import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.evaluation.calibration import groups, jeffreys
from scorewright.core.evaluation.ranking import Ranking, ranking
from scorewright.core.evaluation.samples import band_names
from scorewright.core.evaluation.tally import Tally
from scorewright.core.monitoring.alerts import p_value_below_zero
from scorewright.core.monitoring.baseline import Baseline, from_score
from scorewright.core.monitoring.odds import ObservedOdds, odds_line
from scorewright.core.monitoring.rows import tally_of
from scorewright.core.monitoring.separation import Separation
from scorewright.core.value import Value
from scorewright.core.values.months import Month


class BandOutcome(Value):
    """`reversal_p_value` is small if the band proves riskier than the one below it."""

    name: str
    goods: float
    bads: float
    mean_score: float
    baseline_bad_rate: float | None
    reversal_p_value: float | None

    @property
    def bad_rate(self) -> float:
        return self.bads / (self.goods + self.bads)


class GradeOutcome(Value):
    name: str
    accounts: float
    mean_pd: float
    bad_rate: float
    p_value: float


class BackEnd(Value):
    first_cohort: Month
    last_cohort: Month
    floor: float | None
    ranking: Ranking
    baseline: Ranking
    fall_p_value: float | None
    bands: tuple[BandOutcome, ...]
    grades: tuple[GradeOutcome, ...]
    # The baseline's and today's, each from the first whole band above the cut-off.
    separations: dict[str, tuple[Separation, Separation]]
    odds: ObservedOdds | None

    @property
    def gini_change(self) -> float | None:
        now, before = self.ranking.gini, self.baseline.gini
        return now / before - 1 if now is not None and before and before > 0 else None


def back_end_report(
    card: Card, baseline: Baseline, matured: pl.DataFrame, floor: float | None
) -> BackEnd:
    """Compare the labelled rows from the score `floor` up, of which there must be some."""
    rows = from_score(matured, floor)
    now, before = tally_of(rows), baseline.outcomes.from_score(floor)
    ranked, ranked_before = ranking(now), ranking(before)
    return BackEnd(
        first_cohort=rows["month"].min(),
        last_cohort=rows["month"].max(),
        floor=floor,
        ranking=ranked,
        baseline=ranked_before,
        fall_p_value=fall_p_value(ranked_before, ranked),
        bands=_bands(now, before, baseline.cuts),
        grades=_grades(card, now, baseline.cuts),
        separations=_separations(baseline, rows, floor),
        odds=odds_line(now, card.scaling, floor),
    )


def fall_p_value(baseline: Ranking, current: Ranking) -> float | None:
    """The p-value of the fall in AUC. A baseline with no standard error counts as exact."""
    if baseline.auc is None or current.auc is None or current.auc_se is None:
        return None
    se = math.hypot(current.auc_se, baseline.auc_se or 0.0)
    return p_value_below_zero(current.auc - baseline.auc, se)


def _separations(
    baseline: Baseline, rows: pl.DataFrame, floor: float | None
) -> dict[str, tuple[Separation, Separation]]:
    # The lowest band that lies wholly at or above the floor.
    band = 0 if floor is None else int(np.searchsorted(baseline.cuts, floor)) + 1
    if band > len(baseline.cuts):
        return {}
    upper = from_score(rows, baseline.cuts[band - 1] if band else None)
    return {
        bins.name: (before, now)
        for bins in baseline.characteristics
        if (before := bins.separations[band]) and (now := Separation.of(upper, bins.name, bins.woe))
    }


def _bands(now: Tally, before: Tally, edges: tuple[float, ...]) -> tuple[BandOutcome, ...]:
    cuts = np.array(edges)
    # With the scores in place of PDs, a group's mean PD is its mean score.
    held, usual = groups(now, now.scores, cuts), groups(before, before.scores, cuts)
    reversals = {}
    for (_, riskier), (number, safer) in pairwise(held.items()):
        pooled = safer.joined(riskier).bad_rate
        se = math.sqrt(pooled * (1 - pooled) * (1 / safer.size + 1 / riskier.size))
        reversals[number] = p_value_below_zero(riskier.bad_rate - safer.bad_rate, se)
    return tuple(
        BandOutcome(
            name=band_names(cuts)[number],
            goods=group.weight - group.bads,
            bads=group.bads,
            mean_score=group.mean_pd,
            baseline_bad_rate=usual[number].bad_rate if number in usual else None,
            reversal_p_value=reversals.get(number),
        )
        for number, group in held.items()
    )


def _grades(card: Card, now: Tally, bands: tuple[float, ...]) -> tuple[GradeOutcome, ...]:
    """Each grade's bad rate against its PD. A card with no grades uses the score bands."""
    grades = card.policy.grades
    cuts = np.array(card.policy.grade_cuts if grades else bands, dtype=np.float64)
    names = [grade.name for grade in reversed(grades)] or band_names(cuts)
    return tuple(
        GradeOutcome(
            name=names[number],
            accounts=group.weight,
            mean_pd=group.mean_pd,
            bad_rate=group.bad_rate,
            p_value=jeffreys(group),
        )
        for number, group in groups(now, card.scaling.pd(now.scores), cuts).items()
    )
