"""A month's figures as long rows, which stack into a history whatever the card."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import polars as pl

from scorewright.core.monitoring.alerts import Alert, verdict_of
from scorewright.core.monitoring.month import MonthFigures

FORMAT_VERSION = 1


class Row(NamedTuple):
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
    rows = [Row("alerts", len(alerts))]
    rows += [Row("alert", 1, alert.subject, message=alert.message) for alert in alerts]
    if figures:
        rows += [*_front(figures), *_outcomes(figures), *_segments(figures)]
    schema = dict.fromkeys(Row._fields, str) | {"value": float}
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


def _front(figures: MonthFigures) -> Iterator[Row]:
    front = figures.front
    for measure in ("rows", "mean_score", "approval_rate"):
        yield Row(measure, getattr(front, measure))
    yield Row("psi", front.psi.psi)
    yield Row("psi_critical", front.psi.critical_value)
    for shift in front.shifts:
        yield Row("csi", shift.csi.psi, shift.name)
        yield Row("points", shift.points, shift.name)
    yield from (Row("rule_rate", hits.share, hits.name) for hits in front.rules)
    yield from (Row("exclusion_rate", hits.share, hits.name) for hits in front.exclusions)
    if found := figures.overrides:
        for name, side in (("high-side", found.high_side), ("low-side", found.low_side)):
            yield Row("override_rate", side.rate if side else None, name)
    if figures.entry:
        yield Row("entry_error_rate", figures.entry.value_rate)
    if figures.production:
        yield Row("mismatch_rate", figures.production.from_raw.rate)


def _outcomes(figures: MonthFigures) -> Iterator[Row]:
    latest = {cohort.measure: cohort for cohort in figures.early}
    yield from (Row("early_ratio", cohort.ratio, name) for name, cohort in latest.items())
    if back := figures.back:
        for measure in ("gini", "ks", "bad_rate"):
            yield Row(measure, getattr(back.ranking, measure))
            yield Row(f"baseline_{measure}", getattr(back.baseline, measure))
        yield from (Row("iv", now.iv, name) for name, (_, now) in back.separations.items())
        if back.odds:
            yield Row("level_shift", back.odds.level_shift)
            yield Row("slope_ratio", back.odds.slope_ratio)


def _segments(figures: MonthFigures) -> Iterator[Row]:
    for each in figures.segments:
        for measure in ("rows", "mean_score", "approval_rate", "bad_rate", "gini"):
            yield Row(measure, getattr(each, measure), None, each.by, each.name)
        yield Row("psi", each.psi.psi if each.psi else None, None, each.by, each.name)
