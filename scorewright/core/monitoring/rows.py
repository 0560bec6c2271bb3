"""The scored rows from which a baseline is built and a month is measured.

One row per case: `month`, `observed_on`, `weight`, `rejected`, `score`, `pd` and `advice` (the
card's decision, or null), and the columns named below. Their prefixes keep users' names apart.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scorewright.core.evaluation.calibration import CalibrationGroup
from scorewright.core.evaluation.tally import Tally

# The measure that the card was built to predict. The others are of early delinquency.
BAD = "bad"
# In a set of cards, which of them scored a row is monitored like a characteristic.
PART = "(card used)"


def bin_column(characteristic: str) -> str:
    """The bin's number. It is null in the rows that another card of a set scored."""
    return f"bin {characteristic}"


def binned_rows(rows: pl.DataFrame, characteristic: str) -> pl.DataFrame:
    codes = rows.get_column(bin_column(characteristic))
    return rows.filter(codes.is_not_null()) if codes.has_nulls() else rows


def unlisted_column(characteristic: str) -> str:
    """The category, where it fell in "otherwise"."""
    return f"unlisted {characteristic}"


def by_column(column: str) -> str:
    return f"by {column}"


def label_column(measure: str) -> str:
    """1 for bad, 0 for good, or null."""
    return f"label {measure}"


def known_column(measure: str) -> str:
    """The month in which the label's window ends."""
    return f"known {measure}"


def tally_of(rows: pl.DataFrame) -> Tally:
    labelled = rows.filter(pl.col("weight") > 0)
    labels = labelled[label_column(BAD)].cast(pl.Float64)
    return Tally.of_rows(labelled["score"], labels, labelled["weight"])


def bands_of(rows: pl.DataFrame, cuts: tuple[float, ...]) -> NDArray[np.intp]:
    return np.searchsorted(cuts, rows["score"].to_numpy(), side="right")


def mean_of(rows: pl.DataFrame, value: pl.Expr) -> float | None:
    """The weighted mean, summed in the rows' order whatever the number of threads."""
    weights = rows["weight"].to_numpy()
    values = rows.select(value.cast(pl.Float64)).to_series().to_numpy()
    return float((weights * values).sum() / weights.sum()) if weights.any() else None


def group_of(rows: pl.DataFrame, hit: pl.Expr, expected: pl.Expr) -> CalibrationGroup | None:
    """The sums that test a rate against what was expected. None if the rows have no weight."""
    weights = rows["weight"].to_numpy()
    if not weights.any():
        return None
    columns = rows.select("weight", hit=hit.cast(pl.Float64), expected=expected)
    return CalibrationGroup(
        float(weights.sum()), *(float((weights * c.to_numpy()).sum()) for c in columns)
    )
