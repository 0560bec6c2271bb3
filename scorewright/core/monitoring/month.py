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
    Production,
    entry_alerts,
    production_alerts,
)
from scorewright.core.monitoring.back_end import BackEnd, back_end
from scorewright.core.monitoring.baseline import Baseline, approval_rate, from_score, segments
from scorewright.core.monitoring.chronology import Event, advice_in_force, decision_at
from scorewright.core.monitoring.decay import back_end_alerts, early_alerts
from scorewright.core.monitoring.early import EarlyCohort, early_cohorts
from scorewright.core.monitoring.front_end import (
    FrontEnd,
    front_end,
    front_end_alerts,
)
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
    """What a month is measured by, beside the card and its baseline."""

    month: Month
    # The last month whose outcomes are known, and the last of the card's samples.
    outcomes_until: Month | None
    samples_until: Month | None
    window: int | None
    # The cohorts of a card that takes snapshots are this many months apart.
    every: int = 1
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
        """The first month whose decisions were meant to follow the advice."""
        return date.min if self.old_cutoff is not None else self.live_from or date.max

    @property
    def first_cohort(self) -> date:
        """The earliest whose outcomes count: none of the card's own samples does."""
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
    """`faults` are those of the feeds. `not_assessed` gives each absent check's reason."""

    front: FrontEnd
    overrides: DecisionOverrides | None
    back: BackEnd | None
    override_outcomes: tuple[OverrideOutcome, ...]
    early: tuple[EarlyCohort, ...]
    segments: tuple[SegmentFigures, ...]
    not_assessed: dict[str, str]
    excluded: dict[str, int] = Field(default_factory=dict)
    entry: EntryErrors | None = None
    production: Production | None = None
    faults: tuple[Alert, ...] = ()


def measure(
    card: Card,
    baseline: Baseline,
    rows: pl.DataFrame,
    terms: MonitoringParameters,
    excluded: Mapping[str, int] | None = None,
    faults: Mapping[str, Sequence[Alert]] | None = None,
) -> MonthFigures:
    """`rows` may reach past the month: later cases and outcomes are put out of sight first.

    `faults` are those of the characteristics' feeds, by YYYY-MM.
    """
    faults = faults or {}
    rows = _advised(rows.filter(pl.col("month") <= terms.month, pl.col("weight") > 0), terms)
    current = rows.filter(month=terms.month)
    if (front := front_end(baseline, current, excluded)) is None:
        raise InputError(f"There is no data for {format_month(terms.month)}: no case to score.")
    followed = _followed(rows, [BAD, *baseline.early], terms)
    earlier = followed.filter(pl.col("month") < terms.month)["month"].unique()
    broken = {m: found[0].message for m in earlier if (found := faults.get(format_month(m)))}
    broken |= {parse_month(month): why for month, why in terms.broken.items()}
    if broken:
        followed = followed.filter(~pl.col("month").is_in(list(broken)))
    matured = followed.drop_nulls(label_column(BAD))
    above = from_score(matured, terms.floor)
    lack = _lack_of_outcomes(above, terms)
    young = followed.filter(~pl.col("month").is_in(matured["month"].unique().to_list()))
    early = [
        cohort
        for name, rates in baseline.early.items()
        for cohort in early_cohorts(young, name, rates, baseline.cuts)
    ]
    advised = matured.filter(pl.col("month") >= terms.advised_from)
    overridden = _overrides(current, baseline, terms)
    absent = {
        "back end": lack,
        "early delinquency": "" if early else "No later cohort is old enough to show it.",
        "overrides": "" if overridden else "They need a cut-off and a column of decisions.",
        **{f"the outcomes of {format_month(m)}": why for m, why in sorted(broken.items())},
    }
    return MonthFigures(
        front=front,
        overrides=overridden,
        back=None if lack else back_end(card, baseline, matured, terms.floor),
        override_outcomes=tuple(override_outcomes(advised, terms.override_reason)),
        early=tuple(early),
        segments=tuple(_segments(baseline, current, above, terms)),
        not_assessed={check: reason for check, reason in absent.items() if reason},
        excluded=excluded or {},
        faults=tuple(faults.get(format_month(terms.month), ())),
    )


def alerts_of(
    card: Card,
    baseline: Baseline,
    figures: MonthFigures,
    terms: MonitoringParameters,
    shifted_before: bool,
) -> Iterator[Alert]:
    yield from figures.faults
    if figures.production:
        yield from production_alerts(figures.production)
    if figures.entry:
        yield from entry_alerts(figures.entry, terms.limits.max_entry_errors)
    yield from front_end_alerts(baseline, figures.front, shifted_before, figures.faults)
    if figures.overrides and terms.month >= terms.advised_from:
        yield from override_alerts(figures.overrides)
    if figures.back:
        yield from back_end_alerts(figures.back, card.scaling, terms.gates)
    yield from early_alerts(figures.early, terms.limits.max_early_ratio)
    for event in terms.events:
        if event.permanent:
            message = f"On {event.date} something changed for good: {event.event}"
            yield Alert(check="chronology", message=message, calls_for="rebuild")


def _advised(rows: pl.DataFrame, terms: MonitoringParameters) -> pl.DataFrame:
    if terms.old_cutoff is None:
        return rows.with_columns(deciding_score="score", advice=advice_in_force(terms.events))
    rows = rows.with_columns(
        deciding_score="old_score", advice=decision_at(terms.old_cutoff, "old_score")
    )
    return rows.with_columns(advice=advice_in_force(terms.events, "old_score"))


def _followed(rows: pl.DataFrame, measures: list[str], terms: MonitoringParameters) -> pl.DataFrame:
    """The cohorts whose outcomes count, with each label blank until its window has ended."""
    if terms.outcomes_until is None or terms.samples_until is None:
        return rows.clear().with_columns(
            pl.lit(None, pl.Int8).alias(label_column(name)) for name in measures
        )
    month, ended = pl.col("month"), terms.outcomes_until
    is_cohort = (month.dt.year() * 12 + month.dt.month()) % terms.every == 0
    return rows.filter(month >= terms.first_cohort, is_cohort).with_columns(
        pl.when(pl.col(known_column(name)) <= ended).then(label_column(name)) for name in measures
    )


def _lack_of_outcomes(above: pl.DataFrame, terms: MonitoringParameters) -> str:
    if terms.outcomes_until is None:
        return "The outcome has no date, so no cohort is known to be mature."
    if above.is_empty():
        return "No cohort later than the card's own samples has matured."
    bads = int(above[label_column(BAD)].cast(pl.Int64).sum())
    if bads < terms.limits.min_bads:
        return f"The matured cohorts hold {bads:,} bads, short of {terms.limits.min_bads:,}."
    return ""


def _overrides(
    current: pl.DataFrame, baseline: Baseline, terms: MonitoringParameters
) -> DecisionOverrides | None:
    rising = band_names(np.array(baseline.cuts))
    names = pl.Series(by_column(_BAND), rising, pl.Enum(rising))
    banded = current.with_columns(names.gather(bands_of(current, baseline.cuts)))
    by = {"reason": terms.override_reason, "score band": _BAND, "underwriter": terms.underwriter}
    return overrides(
        banded, terms.limits, {title: name for title, name in by.items() if name is not None}
    )


def _segments(
    baseline: Baseline, current: pl.DataFrame, matured: pl.DataFrame, terms: MonitoringParameters
) -> Iterator[SegmentFigures]:
    for column in terms.by:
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
                psi=usual and baseline.band_spread(rows).against(usual),
                bad_rate=ranked.bad_rate if ranked.rows >= FEWEST_SHOWN else None,
                gini=ranked.gini if ranked.bads >= terms.limits.min_bads else None,
            )
