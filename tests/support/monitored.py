"""Scored rows with a known truth, for the monitoring statistics."""

from datetime import date

import numpy as np
import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.card.characteristic import Bin, Characteristic
from scorewright.core.card.conditions import Missing, Range
from scorewright.core.card.scaling import Scaling
from scorewright.core.monitoring.baseline import build_baseline
from scorewright.core.monitoring.feed_health import month_faults
from scorewright.core.monitoring.limits import AlertLimits
from scorewright.core.monitoring.month import MonitoringParameters, measure_month, month_alerts
from scorewright.core.values.months import add_months, format_month

SCALING = Scaling(points=600, odds=50, pdo=20)
NAMES = "abcdefgh"
POINTS = np.array([55, 63, 70, 77, 85])
MONTH, WINDOW, EARLY = date(2024, 6, 1), 6, "30+ by MOB 3"


def _characteristic(name):
    edges = [None, 1, 2, 3, 4, None]
    bins = [
        (Range(low=low, high=high), points)
        for low, high, points in zip(edges, edges[1:], POINTS.tolist(), strict=False)
    ]
    made = [
        Bin(condition=c, points=p, woe=(p - 70) / SCALING.factor, rows=2, goods=1, bads=1)
        for c, p in [*bins, (Missing(), 70)]
    ]
    return Characteristic(name=name, kind="number", bins=made)


CARD = Card(scaling=SCALING, characteristics=[_characteristic(name) for name in NAMES])


def rows(rng, count, months, truth=lambda score, points: score, early=1.0):
    """`truth` gives the score that each account's risk really stands for."""
    codes = {name: rng.integers(5, size=count).astype(np.uint8) for name in NAMES}
    points = {name: POINTS[each] for name, each in codes.items()}
    score = sum(points.values())
    month = pl.Series(months).gather(rng.integers(len(months), size=count))
    risk = SCALING.pd(truth(score, points))
    columns = {
        "month": month,
        "observed_on": month,
        "score": score,
        "pd": SCALING.pd(score),
        "label bad": (rng.random(count) < risk).astype(np.int8),
        "known bad": month.dt.offset_by(f"{WINDOW}mo"),
        f"label {EARLY}": (rng.random(count) < early * SCALING.pd(score) / 2).astype(np.int8),
        f"known {EARLY}": month.dt.offset_by("3mo"),
    }
    return pl.DataFrame(columns | {f"bin {n}": each for n, each in codes.items()}).with_columns(
        weight=1.0, rejected=pl.lit(None, pl.Boolean), advice=pl.lit(None, pl.String), held_out=True
    )


def baseline(rng, count=8_000):
    return build_baseline(CARD, rows(rng, count, [date(2020, 1, 1)]), [EARLY], [])


def later_rows(rng, count=14_000, **changes):
    return rows(rng, count, [add_months(MONTH, -back) for back in range(18)], **changes)


def parameters(**changes):
    usual = dict.fromkeys(["floor", "old_cutoff", "override_reason", "underwriter"]) | {
        "month": MONTH,
        "outcomes_until": MONTH,
        "samples_until": date(2020, 1, 1),
        "live_from": date(2021, 1, 1),
        "window": WINDOW,
        "events": (),
        "limits": AlertLimits(),
        "gates": {"gini": 0.3, "ks": 0.2},
        "by": (),
    }
    return MonitoringParameters(**usual | changes)


def faults_of(own_baseline, later):
    """Each characteristic's value is the number of its bin."""
    bins = (pl.col(f"bin {name}") for name in NAMES)
    values = later.with_columns(
        pl.when(code < 5).then(code).alias(name) for name, code in zip(NAMES, bins, strict=True)
    )
    return {
        format_month(month): list(month_faults(CARD, own_baseline, rows, rows["observed_on"]))
        for (month,), rows in values.group_by("month")
    }


def monitored(own_baseline, later, shifted_before=False, feeds=False, **changes):
    faults = faults_of(own_baseline, later) if feeds else None
    figures = measure_month(CARD, own_baseline, later, parameters(**changes), faults=faults)
    return figures, list(
        month_alerts(CARD, own_baseline, figures, parameters(**changes), shifted_before)
    )
