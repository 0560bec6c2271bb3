"""A month's figures as long rows, which stack into a history whatever the card."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import polars as pl

from scorewright.core.monitoring.alerts import Alert, verdict_of
from scorewright.core.monitoring.month import MonthFigures

FORMAT_VERSION = 1


class _Row(NamedTuple):
    measure: str
    value: float | None
    subject: str | None = None
    segment_by: str | None = None
    segment: str | None = None
    message: str | None = None


def history_rows(
    month: date, card: str, alerts: Sequence[Alert], figures: MonthFigures | None
) -> pl.DataFrame:
    """A figure that was not assessed has no row. A month that failed has only its alert."""
    rows = [_Row("alerts", len(alerts))]
    rows += [_Row("alert", 1, alert.subject, message=alert.message) for alert in alerts]
    if figures:
        rows += [*_front_end(figures), *_outcomes(figures), *_segments(figures)]
    schema = dict.fromkeys(_Row._fields, str) | {"value": float}
    return (
        pl.DataFrame(list(map(tuple, rows)), schema, orient="row")
        .drop_nulls("value")
        .select(
            pl.lit(FORMAT_VERSION).alias("format_version"),
            pl.lit(month).alias("month"),
            pl.lit(card).alias("card"),
            pl.lit(verdict_of(alerts)).alias("verdict"),
            pl.all(),
        )
    )


def _front_end(figures: MonthFigures) -> Iterator[_Row]:
    front_end = figures.front_end
    for measure in ("rows", "mean_score", "approval_rate"):
        yield _Row(measure, getattr(front_end, measure))
    yield _Row("psi", front_end.psi.psi)
    yield _Row("psi_critical", front_end.psi.critical_value)
    for shift in front_end.shifts:
        yield _Row("csi", shift.csi.psi, shift.name)
        yield _Row("points", shift.points, shift.name)
    yield from (_Row("rule_rate", hits.share, hits.name) for hits in front_end.rules)
    yield from (_Row("exclusion_rate", hits.share, hits.name) for hits in front_end.exclusions)
    if found := figures.overrides:
        for name, side in (("high-side", found.high_side), ("low-side", found.low_side)):
            yield _Row("override_rate", side.rate if side else None, name)
    if figures.entry:
        yield _Row("entry_error_rate", figures.entry.value_rate)
    if figures.production:
        yield _Row("mismatch_rate", figures.production.from_raw.rate)


def _outcomes(figures: MonthFigures) -> Iterator[_Row]:
    latest = {cohort.measure: cohort for cohort in figures.early}
    yield from (_Row("early_ratio", cohort.ratio, name) for name, cohort in latest.items())
    if back_end := figures.back_end:
        for measure in ("gini", "ks", "bad_rate"):
            yield _Row(measure, getattr(back_end.ranking, measure))
            yield _Row(f"baseline_{measure}", getattr(back_end.baseline, measure))
        yield from (_Row("iv", now.iv, name) for name, (_, now) in back_end.separations.items())
        if back_end.odds:
            yield _Row("level_shift", back_end.odds.level_shift)
            yield _Row("slope_ratio", back_end.odds.slope_ratio)


def _segments(figures: MonthFigures) -> Iterator[_Row]:
    for each in figures.segments:
        for measure in ("rows", "mean_score", "approval_rate", "bad_rate", "gini"):
            yield _Row(measure, getattr(each, measure), None, each.by, each.name)
        yield _Row("psi", each.psi.psi if each.psi else None, None, each.by, each.name)
