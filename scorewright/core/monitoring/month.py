"""All of one month's figures, and the alerts that follow from them."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

import numpy as np
import polars as pl
from pydantic import Field

from scorewright.core.card.card import Card
from scorewright.core.errors import InputError
from scorewright.core.evaluation.ranking import ranking
from scorewright.core.evaluation.samples import FEWEST_SHOWN, band_names
from scorewright.core.evaluation.stability import Stability
from scorewright.core.monitoring.alerts import Alert
from scorewright.core.monitoring.audits import (
    EntryErrors,
    ProductionAudit,
    entry_alerts,
    production_alerts,
)
from scorewright.core.monitoring.back_end import BackEnd, back_end_report
from scorewright.core.monitoring.baseline import Baseline, approval_rate, from_score, segments
from scorewright.core.monitoring.chronology import Event, advice_in_force, decision_at
from scorewright.core.monitoring.decay import back_end_alerts, early_alerts
from scorewright.core.monitoring.distribution import BinDistribution
from scorewright.core.monitoring.early import EarlyCohort, early_cohorts
from scorewright.core.monitoring.front_end import FrontEnd, front_end_alerts, front_end_report
from scorewright.core.monitoring.limits import AlertLimits
from scorewright.core.monitoring.overrides import (
    DecisionOverrides,
    OverrideOutcome,
    override_alerts,
    override_outcomes,
    overrides,
)
from scorewright.core.monitoring.rows import (
    BAD,
    bands_of,
    by_column,
    known_column,
    label_column,
    mean_of,
    tally_of,
)
from scorewright.core.value import Value
from scorewright.core.values.months import Month, add_months, format_month, parse_month

POOLED_COHORTS = 12
_BAND = ""  # No column has this name.


class MonitoringParameters(Value):
    """All that a month's figures depend on, apart from the data, the card and its baseline."""

    month: Month
    # The last month whose outcomes are known, and the last of the card's samples.
    outcomes_until: Month | None
    samples_until: Month | None
    window: int | None
    # The cohorts of a card that takes snapshots are this many months apart.
    every: int = 1
    # The lowest score that the back-end report counts. From there up, everyone was booked.
    floor: float | None
    old_cutoff: float | None
    # None for a card that made no decisions: a challenger, or one seen in retrospect.
    live_from: Month | None
    events: tuple[Event, ...]
    limits: AlertLimits
    gates: dict[str, float]
    by: tuple[str, ...]
    override_reason: str | None
    underwriter: str | None
    # The earlier months in which a column that the card needs was blank, each with the alert.
    broken: dict[str, str] = Field(default_factory=dict)

    @property
    def advised_from(self) -> date:
        """The first month in which the lender's decisions were meant to follow the cut-off."""
        return date.min if self.old_cutoff is not None else self.live_from or date.max

    @property
    def first_cohort(self) -> date:
        """The earliest cohort whose outcomes count. It is later than the card's own samples."""
        if self.outcomes_until is None or self.window is None or self.samples_until is None:
            return self.month
        earliest = add_months(self.outcomes_until, 1 - self.window - POOLED_COHORTS)
        return max(earliest, add_months(self.samples_until, 1))


class SegmentFigures(Value):
    by: str
    name: str
    rows: int
    mean_score: float | None
    approval_rate: float | None
    psi: Stability | None
    bad_rate: float | None
    gini: float | None


class MonthFigures(Value):
    """`faults` are the alerts of broken feeds. `not_assessed` says why each absent check is so."""

    front_end: FrontEnd = Field(alias="front")
    overrides: DecisionOverrides | None
    back_end: BackEnd | None = Field(alias="back")
    override_outcomes: tuple[OverrideOutcome, ...]
    early: tuple[EarlyCohort, ...]
    segments: tuple[SegmentFigures, ...]
    not_assessed: dict[str, str]
    excluded: dict[str, int] = Field(default_factory=dict)
    entry: EntryErrors | None = None
    production: ProductionAudit | None = None
    faults: tuple[Alert, ...] = ()


def measure_month(
    card: Card,
    baseline: Baseline,
    rows: pl.DataFrame,
    parameters: MonitoringParameters,
    excluded: Mapping[str, int] | None = None,
    faults: Mapping[str, Sequence[Alert]] | None = None,
) -> MonthFigures:
    """Compare a month with the baseline, ignoring any later cases and outcomes in `rows`.

    `faults` are the alerts of broken characteristics, by YYYY-MM. A cohort with one is left out.
    """
    faults, month, floor = faults or {}, parameters.month, parameters.floor
    rows = _with_advice(rows.filter(pl.col("month") <= month, pl.col("weight") > 0), parameters)
    current = rows.filter(month=month)
    if (front_end := front_end_report(baseline, current, excluded)) is None:
        raise InputError(f"There is no data for {format_month(month)}: no case to score.")
    followed = _cohorts_with_outcomes(rows, [BAD, *baseline.early], parameters)
    earlier = followed.filter(pl.col("month") < month)["month"].unique()
    broken = {m: found[0].message for m in earlier if (found := faults.get(format_month(m)))}
    broken |= {parse_month(cohort): why for cohort, why in parameters.broken.items()}
    if broken:
        followed = followed.filter(~pl.col("month").is_in(list(broken)))
    matured = followed.drop_nulls(label_column(BAD))
    above = from_score(matured, floor)
    no_back_end = _why_no_back_end(above, parameters)
    young = followed.filter(~pl.col("month").is_in(matured["month"].unique().to_list()))
    early = [
        cohort
        for name, rates in baseline.early.items()
        for cohort in early_cohorts(young, name, rates, baseline.cuts)
    ]
    advised = matured.filter(pl.col("month") >= parameters.advised_from)
    overridden = _overrides(current, baseline, parameters)
    absent = {
        "back end": no_back_end,
        "early delinquency": "" if early else "No later cohort is old enough to show it.",
        "overrides": "" if overridden else "They need a cut-off and a column of decisions.",
        **{f"the outcomes of {format_month(m)}": why for m, why in sorted(broken.items())},
    }
    return MonthFigures(
        front_end=front_end,
        overrides=overridden,
        back_end=None if no_back_end else back_end_report(card, baseline, matured, floor),
        override_outcomes=tuple(override_outcomes(advised, parameters.override_reason)),
        early=tuple(early),
        segments=tuple(_segments(baseline, current, above, parameters)),
        not_assessed={check: reason for check, reason in absent.items() if reason},
        excluded=excluded or {},
        faults=tuple(faults.get(format_month(month), ())),
    )


def month_alerts(
    card: Card,
    baseline: Baseline,
    figures: MonthFigures,
    parameters: MonitoringParameters,
    shifted_before: bool,
) -> Iterator[Alert]:
    """The alerts that decide the verdict. `shifted_before`: last month had a major shift."""
    yield from figures.faults
    if figures.production:
        yield from production_alerts(figures.production)
    if figures.entry:
        yield from entry_alerts(figures.entry, parameters.limits.max_entry_errors)
    yield from front_end_alerts(baseline, figures.front_end, shifted_before, figures.faults)
    if figures.overrides and parameters.month >= parameters.advised_from:
        yield from override_alerts(figures.overrides)
    if figures.back_end:
        yield from back_end_alerts(figures.back_end, card.scaling, parameters.gates)
    yield from early_alerts(figures.early, parameters.limits.max_early_ratio)
    for event in parameters.events:
        if event.permanent:
            message = f"On {event.date} something changed for good: {event.event}"
            yield Alert(check="chronology", message=message, calls_for="rebuild")


def _with_advice(rows: pl.DataFrame, parameters: MonitoringParameters) -> pl.DataFrame:
    score = "score"
    if parameters.old_cutoff is not None:
        score = "old_score"
        rows = rows.with_columns(advice=decision_at(parameters.old_cutoff, score))
    return rows.with_columns(deciding_score=score, advice=advice_in_force(parameters.events, score))


def _cohorts_with_outcomes(
    rows: pl.DataFrame, measures: list[str], parameters: MonitoringParameters
) -> pl.DataFrame:
    """The cohorts whose outcomes count, with each label blank until its window has ended."""
    if parameters.outcomes_until is None or parameters.samples_until is None:
        return rows.clear().with_columns(
            pl.lit(None, pl.Int8).alias(label_column(name)) for name in measures
        )
    month, ended = pl.col("month"), parameters.outcomes_until
    is_cohort = (month.dt.year() * 12 + month.dt.month()) % parameters.every == 0
    return rows.filter(month >= parameters.first_cohort, is_cohort).with_columns(
        pl.when(pl.col(known_column(name)) <= ended).then(label_column(name)) for name in measures
    )


def _why_no_back_end(above: pl.DataFrame, parameters: MonitoringParameters) -> str:
    if parameters.outcomes_until is None:
        return "The outcome has no date, so no cohort is known to be mature."
    if above.is_empty():
        return "No cohort later than the card's own samples has matured."
    bads = int(above[label_column(BAD)].cast(pl.Int64).sum())
    if bads < parameters.limits.min_bads:
        return f"The matured cohorts hold {bads:,} bads, short of {parameters.limits.min_bads:,}."
    return ""


def _overrides(
    current: pl.DataFrame, baseline: Baseline, parameters: MonitoringParameters
) -> DecisionOverrides | None:
    rising = band_names(np.array(baseline.cuts))
    names = pl.Series(by_column(_BAND), rising, pl.Enum(rising))
    banded = current.with_columns(names.gather(bands_of(current, baseline.cuts)))
    by = {
        "reason": parameters.override_reason,
        "score band": _BAND,
        "underwriter": parameters.underwriter,
    }
    return overrides(
        banded, parameters.limits, {title: name for title, name in by.items() if name is not None}
    )


def _segments(
    baseline: Baseline,
    current: pl.DataFrame,
    matured: pl.DataFrame,
    parameters: MonitoringParameters,
) -> Iterator[SegmentFigures]:
    for column in parameters.by:
        outcomes = dict(segments(matured, column))
        for name, rows in segments(current, column):
            if rows.height < FEWEST_SHOWN:
                continue
            usual = baseline.segments.get(column, {}).get(name)
            ranked = ranking(tally_of(outcomes.get(name, matured.clear())))
            yield SegmentFigures(
                by=column,
                name=name,
                rows=rows.height,
                mean_score=mean_of(rows, pl.col("score")),
                approval_rate=approval_rate(rows),
                psi=usual and BinDistribution.over_bands(rows, baseline.cuts).against(usual),
                bad_rate=ranked.bad_rate if ranked.rows >= FEWEST_SHOWN else None,
                gini=ranked.gini if ranked.bads >= parameters.limits.min_bads else None,
            )
