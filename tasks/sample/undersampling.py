"""Undersampling of the development goods."""

from pathlib import Path

import numpy as np
import polars as pl

from scorewright.core.errors import InputError
from scorewright.core.fitting import undersampling
from scorewright.core.values.columns import as_numbers, natural_kind
from scorewright.core.values.groups import named_groups
from scorewright.core.values.weights import Floats
from scorewright.runtime.step import step
from scorewright.settings.sample import Sampling
from scorewright.storage.table import Table
from scorewright.tasks.inputs.application_columns import named_column

UNDERSAMPLED = "undersampled"
CLUSTER_DIMENSIONS = 16


@step("Undersample the goods")
def undersample(
    out: Path, sample: Table, features: Table, applications: Table, settings: Sampling, seed: int
) -> Table:
    """The sample with fewer development goods, which together weigh as much as all did.

    A dropped good keeps its label and its old weight, but has no split.
    """
    if settings.method == "none":
        return Table.write(sample.scan(), out / "sample.parquet")
    cases = sample.read(["source_row", "month", "weight", "label", "split"]).with_row_index("row")
    development = cases.filter(pl.col("split") == "development", pl.col("weight") > 0)
    goods, bads = development.filter(label=0), development.filter(label=1)
    weights = goods["weight"].to_numpy()
    wanted = max(1, round(min(settings.goods_per_bad * len(bads), len(goods))))
    strata = _strata(goods, applications, settings.by, wanted)

    if wanted >= len(goods):
        kept = weights
    elif settings.method == "random":
        kept = undersampling.random_weights(weights, wanted, seed)
    elif settings.method == "stratified":
        kept = undersampling.stratified_weights(weights, strata, wanted, seed)
    else:
        points = _points(features, goods, bads)
        kept = undersampling.cluster_weights(weights, points, wanted, seed)

    dropped = goods["row"].filter(kept == 0)
    thinned = sample.read()
    thinned = thinned.with_columns(
        thinned["weight"].scatter(goods["row"], np.where(kept > 0, kept, weights)),
        thinned["split"].scatter(dropped, None),
        thinned["exclusion"].scatter(dropped, UNDERSAMPLED),
    )
    return Table.write(thinned, out / "sample.parquet")


def _strata(
    goods: pl.DataFrame, applications: Table, columns: tuple[str, ...], wanted: int
) -> undersampling.Indices:
    """A number for each good's month and values of `columns`."""
    keys = [named_column(applications, by, "[sampling] by")[goods["source_row"]] for by in columns]
    ranks = [key.rank("dense").fill_null(0) for key in (goods["month"], *keys)]
    strata = pl.DataFrame({str(n): rank for n, rank in enumerate(ranks)}).to_struct().rank("dense")
    if columns and wanted < min(strata.n_unique(), len(goods)):
        raise InputError(
            f"[sampling] by makes {strata.n_unique():,} strata with the months, but only "
            f"{wanted:,} goods are to be kept. Use coarser columns, or raise goods_per_bad."
        )
    return strata.cast(pl.Int64).to_numpy()


def _points(features: Table, goods: pl.DataFrame, bads: pl.DataFrame) -> Floats:
    """The goods on the standardised axes that best tell them from the bads.

    In more dimensions than these, clusters would be no more alike than random groups.
    """
    rows = pl.concat([goods["row"], bads["row"]])
    weights = pl.concat([goods["weight"], bads["weight"]]).to_numpy()
    count = len(goods)
    best: list[tuple[float, Floats]] = []
    for name, dtype in features.dtypes.items():
        if natural_kind(dtype) is None:
            continue
        for axis in _axes(features.read([name]).to_series()[rows]):
            good, bad = (np.average(axis[s], weights=weights[s]) for s in np.s_[:count, count:])
            best.append((round(abs(good - bad), 9), axis[:count]))
        best = sorted(best, key=lambda found: -found[0])[:CLUSTER_DIMENSIONS]
    return np.column_stack([axis for _, axis in best] or [np.zeros(count)])


def _axes(column: pl.Series) -> list[Floats]:
    """Z-scores of a number's rank, which no outlier or special code sways, or of each category."""
    if natural_kind(column.dtype) == "number":
        ranks = pl.Series(as_numbers(column)).fill_nan(None).rank()
        parts = [ranks.fill_null(strategy="mean"), ranks.is_null()]
    else:
        parts = named_groups(column).to_dummies().get_columns()
    axes = (part.cast(pl.Float64).to_numpy() for part in parts)
    return [(axis - axis.mean()) / spread for axis in axes if (spread := axis.std()) > 0]
