"""Roll rates, and the portfolio's other measures."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scorewright.core.roll_rates import BUCKETS, choose_threshold
from scorewright.core.value import Value
from scorewright.settings.portfolio import Portfolio
from scorewright.sql.database import Database
from scorewright.storage.table import Table
from scorewright.tasks.portfolio_sql import portfolio_query
from scorewright.tasks.step import step


class Rolls(Value):
    matrices: Table
    bad_dpd: int
    reason: str


@step("Measure the roll rates")
def analyse_rolls(
    out: Path, accounts: Table, account_months: Table, data_end: date, settings: Portfolio
) -> Rolls:
    """Roll rates over one month and over the set horizon, and the bad threshold they point to."""
    horizons = sorted({1, settings.roll_months})
    with Database(accounts=accounts, account_months=account_months) as database:
        database.keep("spans", portfolio_query("spans", balances=False))
        database.keep("arrears", portfolio_query("arrears"))
        database.keep("rolls", portfolio_query("rolls", horizons=horizons), data_end=data_end)
        matrices = database.frame(portfolio_query("roll_matrices"), horizons=horizons)

    threshold = choose_threshold(
        _counts(matrices, settings.roll_months), settings.roll_months, settings.roll_share
    )
    return Rolls(
        matrices=Table.write(matrices, out / "roll_rates.parquet"),
        bad_dpd=threshold.bad_dpd,
        reason=threshold.reason,
    )


def _counts(matrices: pl.DataFrame, months: int) -> NDArray[np.float64]:
    cells = matrices.filter(pl.col("months") == months, pl.col("to_bucket").is_not_null())
    return cells["accounts"].to_numpy().reshape(len(BUCKETS), len(BUCKETS))
