"""A month's back-end report: the matured cohorts, and early delinquency in younger ones."""

import math
from collections.abc import Iterator, Sequence

import polars as pl

from scorewright.core.card.scaling import Scaling
from scorewright.core.monitoring.alerts import SIGNIFICANT
from scorewright.core.monitoring.back_end import BackEnd
from scorewright.core.monitoring.chronology import Event
from scorewright.core.monitoring.early import EarlyCohort
from scorewright.core.monitoring.month import MonthFigures
from scorewright.core.monitoring.odds import ObservedOdds
from scorewright.core.monitoring.separation import Separation
from scorewright.core.values.months import format_month, parse_month
from scorewright.report import blocks, charts
from scorewright.report.blocks import Block, Section, show
from scorewright.report.comparison import interval
from scorewright.report.monitoring.tables import frame_of


def outcome_sections(
    scaling: Scaling, figures: MonthFigures, events: Sequence[Event]
) -> Iterator[Section]:
    if back_end := figures.back_end:
        yield blocks.section(
            "Matured cohorts", *_ranking(back_end), *_bands(back_end), _information(back_end)
        )
        odds = _odds(back_end, back_end.odds, scaling) if back_end.odds else ()
        yield blocks.section("Calibration", *odds, _grades(back_end))
    if figures.early:
        yield _early(figures.early, events)


def _ranking(back_end: BackEnd) -> Iterator[Block]:
    now, before, lowest = back_end.ranking, back_end.baseline, back_end.floor
    first, last = format_month(back_end.first_cohort), format_month(back_end.last_cohort)
    floor = "" if lowest is None else f" Both count only scores of {lowest:g} or more."
    yield blocks.paragraph(
        f"{now.rows:,} accounts with {now.bads:,} bads, from {first} to {last}, against the card's "
        f"holdout samples.{floor}"
    )
    shown = []
    for name, field in {"Gini": "gini", "KS": "ks", "Bad rate": "bad_rate"}.items():
        value, usual = show(getattr(now, field), ".1%"), show(getattr(before, field), ".1%")
        shown.append(blocks.figure(name, value, f"baseline {usual}"))
    change, p_value = show(back_end.gini_change, "+.1%"), show(back_end.fall_p_value, ".3f")
    shown.append(blocks.figure("Change in Gini", change, f"p = {p_value} for a fall"))
    yield blocks.key_figures(*shown)


def _bands(back_end: BackEnd) -> Iterator[Block]:
    rows = [
        (
            b.name,
            b.goods,
            b.bads,
            b.bad_rate,
            b.baseline_bad_rate,
            b.goods / b.bads if b.bads else None,
            "riskier than below"
            if b.reversal_p_value is not None and b.reversal_p_value < SIGNIFICANT
            else "",
        )
        for b in back_end.bands
    ]
    bands = frame_of(rows, "Score", "Goods", "Bads", "Bad rate", "Baseline", "Odds", "Flag")
    shares = {f"Of {name.lower()}": pl.col(name) / pl.sum(name) for name in ("Goods", "Bads")}
    running = {
        f"{name} so far": shares[f"Of {name.lower()}"].cum_sum() for name in ("Goods", "Bads")
    }
    bands = bands.select("Score", "Goods", "Bads", **shares, **running).hstack(bands[:, 3:])
    by_class = bands.unpivot(list(shares), index="Score", variable_name="Whose", value_name="Share")
    rates = bands.rename({"Bad rate": "Now"}).unpivot(
        ["Baseline", "Now"], index="Score", variable_name="Sample", value_name="Bad rate"
    )
    yield blocks.side_by_side(
        charts.bars(by_class, "Score", "Share", "Whose", title="Goods and bads", y_format=".1%"),
        charts.bars(rates, "Score", "Bad rate", "Sample", title="Bad rate", y_format=".1%"),
    )
    formats = dict.fromkeys(bands.columns[3:-1], ".1%")
    formats |= {"Goods": ",.0f", "Bads": ",.0f", "Odds": ".1f"}
    yield blocks.table(bands, formats, tones={"riskier than below": "warning"})


def _information(back_end: BackEnd) -> Block:
    def trend(now: Separation) -> str:
        if now.gap > 0:
            return "holds"
        return "reversed" if now.reversal_p_value < SIGNIFICANT else "flat"

    rows = [
        (name, before.iv, now.iv, now.iv_change(before), now.fall_p_value(before), trend(now))
        for name, (before, now) in back_end.separations.items()
    ]
    frame = frame_of(rows, "Characteristic", "Baseline IV", "IV", "Change", "p for a fall", "Trend")
    formats = dict.fromkeys(("Baseline IV", "IV", "p for a fall"), ".3f") | {"Change": "+.0%"}
    title = "Information value on the card's bins"
    return blocks.table(frame, formats, title=title, tones={"reversed": "warning"})


def _odds(back_end: BackEnd, line: ObservedOdds, scaling: Scaling) -> Iterator[Block]:
    pdo, designed = show(line.actual_pdo, ".1f"), f"designed {scaling.pdo:g}"
    ratios = f"95%: {interval(line.slope_ratio_interval, '.2f')}"
    shifts = f"95%: {interval(line.level_shift_interval, '+.1f')}"
    yield blocks.key_figures(
        blocks.figure("Points to double the odds", pdo, designed),
        blocks.figure("Slope ratio", f"{line.slope_ratio:.2f}", ratios),
        blocks.figure(f"Shift at {line.at:.0f} points", f"{line.level_shift:+.1f}", shifts),
    )
    rows = [
        (band.mean_score, value, name)
        for band in back_end.bands
        for name, value in {
            "Designed": (band.mean_score - scaling.offset) / scaling.factor,
            "Fitted": line.intercept + line.slope * band.mean_score,
            "Bands": math.log(band.goods / band.bads) if band.goods and band.bads else None,
        }.items()
    ]
    yield charts.lines(
        frame_of(rows, "Score", "ln(odds)", "Line").drop_nulls(),
        *("Score", "ln(odds)", "Line"),
        title="Odds against score",
        caption="A parallel line means that the level of risk moved; a flatter one, lost ranking.",
        points=True,
        zero=False,
    )


def _grades(back_end: BackEnd) -> Block:
    rows = [(g.name, g.accounts, g.mean_pd, g.bad_rate, g.p_value) for g in back_end.grades]
    frame = frame_of(rows, "Grade", "Accounts", "Mean PD", "Bad rate", "Jeffreys p")
    formats = {"Accounts": ",.0f", "Mean PD": ".2%", "Bad rate": ".2%", "Jeffreys p": ".3f"}
    return blocks.table(frame, formats, title="By grade; a small p says that the PD is too low")


def _early(cohorts: Sequence[EarlyCohort], events: Sequence[Event]) -> Section:
    shown = {cohort.cohort for cohort in cohorts}
    marks = {str(e.date): month for e in events if (month := parse_month(e.date)) in shown}
    rows = [
        (c.measure, c.cohort, c.accounts, c.actual, c.expected, c.ratio, c.p_value) for c in cohorts
    ]
    frame = frame_of(rows, "Measure", "Cohort", "Accounts", "Actual", "Expected", "Ratio", "p")
    formats = {"Actual": ".2%", "Expected": ".2%", "Ratio": ".2f", "p": ".3f"}
    return blocks.section(
        "Early delinquency",
        blocks.paragraph(
            "Each young cohort against the card's samples at the same age. The expected rate is "
            "that of the same mix of score bands."
        ),
        charts.lines(
            frame.with_columns(pl.col("Ratio").cast(pl.Float64)),
            *("Cohort", "Ratio", "Measure"),
            title="Actual over expected",
            y_format=".2f",
            points=True,
            x_marks=marks,
            y_marks={"as expected": 1.0},
        ),
        blocks.collapsible("Every cohort", blocks.table(frame, formats, grouped=True)),
    )
