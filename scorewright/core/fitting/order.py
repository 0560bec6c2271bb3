"""A seeded shuffle that depends on what the rows hold, never on the order they came in.

With the rows in this order every sum, fold and subsample is the same for any order of input.
"""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from scorewright.core.binning.prebins import Prebinned
from scorewright.core.errors import InputError
from scorewright.core.threads import row_blocks
from scorewright.core.values.columns import by_name
from scorewright.core.values.weights import Floats

_ODD = np.uint64(0x9E3779B97F4A7C15)


def group_numbers(groups: ArrayLike | None, rows: int) -> NDArray[np.int64]:
    """Each row's group, numbered from 1 in sorted order; 0 for a row that has none."""
    if groups is None:
        return np.zeros(rows, dtype=np.int64)
    column = groups if isinstance(groups, pl.Series) else pl.Series(np.asarray(groups).tolist())
    if len(column) != rows:
        raise InputError(f"There are {len(column):,} groups for {rows:,} rows.")
    return column.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()


def shuffled(
    table: Prebinned, labels: Floats, weights: Floats, groups: NDArray[np.int64], seed: int
) -> NDArray[np.intp]:
    """Positions of the rows that have a label and a weight."""
    keys = _mixed(np.nan_to_num(labels + 0.0).view(np.uint64) + np.uint64(seed % 2**64))
    keys = _mixed(keys + groups.astype(np.uint64))
    columns = sorted(table.columns, key=lambda column: by_name(column.name))
    for rows in row_blocks(table.rows):
        block = keys[rows]
        for column in columns:
            block += column.cells[rows]
            block *= _ODD
    keys = _mixed(keys)
    used = np.flatnonzero(~np.isnan(labels) & (weights > 0))
    if not len(used) or weights.min() == weights.max():
        return used[np.argsort(keys[used])]
    return used[np.lexsort((weights[used], keys[used]))]


def _mixed(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for _ in range(2):
        keys = (keys ^ (keys >> np.uint64(31))) * _ODD
    return keys ^ (keys >> np.uint64(29))
