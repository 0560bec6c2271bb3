"""Looking for broken feeds in the columns that the card reads of each month's cases."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.monitoring.alerts import Alert
from scorewright.core.monitoring.baseline import Baseline
from scorewright.core.monitoring.feed_health import month_faults
from scorewright.core.monitoring.thinning import kept_rows
from scorewright.core.values.months import format_month
from scorewright.runtime.step import step
from scorewright.storage.table import ROW, Table

# By YYYY-MM, for the months that have any.
Faults = dict[str, tuple[Alert, ...]]
CASE_COLUMNS = ["month", "observed_on", "weight"]


@step("Check the feeds")
def check_feeds(out: Path, card: Card, baseline: Baseline, cases: Table, features: Table) -> Faults:
    """Each month is checked alone, so its faults are the same whichever others were read."""
    return dict(faults_by_month(card, baseline, cases.read(CASE_COLUMNS), features))


def faults_by_month(
    card: Card, baseline: Baseline, cases: pl.DataFrame, features: Table
) -> Iterator[tuple[str, tuple[Alert, ...]]]:
    """`cases` go row for row with `features`. Those with no weight or no month are left out."""
    counted = cases.with_row_index(ROW).filter(pl.col("weight") > 0).drop_nulls("month")
    months = counted.sort("month", "observed_on", ROW).partition_by("month")
    samples = [month[kept_rows(0, month.height)] for month in months]
    if not samples:
        return
    wanted = pl.concat(samples)[ROW].sort()
    columns = features.scan(card.inputs).with_row_index(ROW)
    values = columns.filter(pl.col(ROW).is_in(wanted.implode())).collect(engine="streaming")
    for sample in samples:
        frame = card.read(values[wanted.search_sorted(sample[ROW])])
        if found := tuple(month_faults(card, baseline, frame, sample["observed_on"])):
            yield format_month(sample["month"][0]), found
