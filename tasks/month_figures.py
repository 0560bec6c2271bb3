"""Measuring one month."""

from pathlib import Path

import polars as pl

from scorewright.core.card import Card
from scorewright.core.monitoring.baseline import Baseline
from scorewright.core.monitoring.month import Figures, Terms, measure
from scorewright.storage.table import Table
from scorewright.tasks.feed_health import Faults
from scorewright.tasks.step import step


@step("Measure the month")
def measure_month(
    out: Path,
    card: Card,
    baseline: Baseline,
    rows: Table,
    terms: Terms,
    excluded: dict[str, int],
    faults: Faults,
) -> Figures:
    """Compare the month's applicants, and the outcomes that it knows, with the baseline."""
    needed = pl.col("month").is_between(min(terms.first_cohort, terms.month), terms.month)
    read = rows.scan().filter(needed).drop("id").collect()
    return measure(card, baseline, read, terms, excluded, faults)
