"""Measuring one month."""

from pathlib import Path

import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.monitoring.baseline import Baseline
from scorewright.core.monitoring.month import MonitoringParameters, MonthFigures, measure
from scorewright.runtime.step import step
from scorewright.storage.table import Table
from scorewright.tasks.monitoring.feed_health import Faults


@step("Measure the month")
def measure_month(
    out: Path,
    card: Card,
    baseline: Baseline,
    rows: Table,
    terms: MonitoringParameters,
    excluded: dict[str, int],
    faults: Faults,
) -> MonthFigures:
    """Compare the month's applicants, and the outcomes that it knows, with the baseline."""
    needed = pl.col("month").is_between(min(terms.first_cohort, terms.month), terms.month)
    read = rows.scan().filter(needed).drop("id").collect()
    return measure(card, baseline, read, terms, excluded, faults)
