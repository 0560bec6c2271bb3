"""Running the recorded aggregation SQL over one series."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from scorewright.core.features.definitions import Aggregate
from scorewright.sql.database import Database
from scorewright.sql.history import Grid
from scorewright.sql.text import quote


def aggregate(
    db: Database, grid: Grid, wanted: Sequence[Aggregate], window_sql: dict[int, str]
) -> list[pl.Series]:
    # Transposing a slice at a time stays within the processor's cache.
    by_month = np.empty(grid.shape[::-1])
    for start in range(0, len(grid), 2048):
        by_month[:, start : start + 2048] = grid[start : start + 2048].T
    months = [pl.Series(f"x{k}", row, nan_to_null=True) for k, row in enumerate(by_month, 1)]
    windows = sorted({each.window for each in wanted})
    # The SQL mentions months that these aggregations do not read, and so were not fetched.
    unread = [
        pl.lit(None, pl.Float64).alias(f"x{k}") for k in range(len(months) + 1, 2 * windows[-1] + 1)
    ]
    db.connection.register("series", pl.DataFrame(months).with_columns(unread).to_arrow())
    features: list[pl.Series] = []
    for window in windows:
        chosen = [each for each in wanted if each.window == window]
        columns = ", ".join(quote(each.aggregation) for each in chosen)
        result = db.frame(f"select {columns} from (\n{window_sql[window]}\n)")
        features += [result[each.aggregation].alias(each.name) for each in chosen]
    return features
