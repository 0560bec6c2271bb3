"""35 aggregations by 3 windows over a synthetic monthly history, from Parquet to Parquet.

    python benchmarks/features.py [CUSTOMERS]

The pandas version computes ten of the aggregations, and is compared with ours on those ten.
"""

import sys
import warnings
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from harness import measure, print_table, timed, verdict

from scorewright.settings.features import Features, History
from scorewright.storage.table import Table
from scorewright.tasks.features.building import build_features
from scorewright.tasks.features.definitions import define_features

MONTHS, WINDOWS = 24, (3, 6, 12)
SUBSET = (
    "mean",
    "total",
    "minimum",
    "maximum",
    "months_positive",
    "months_since_positive",
    "std_dev",
    "latest_over_mean",
    "max_rise",
    "mean_over_prior",
)


def write_tables(folder, customers):
    random = np.random.default_rng(0)
    rows, ids = customers * MONTHS, random.permutation(customers)
    months = np.arange("2022-01", "2024-01", dtype="datetime64[M]").astype("datetime64[D]")
    x = np.round(random.gamma(2, 500, rows), 2) * (random.random(rows) > 0.2)
    x[random.random(rows) < 0.03] = np.nan
    history = {"customer": np.repeat(ids, MONTHS), "month": np.tile(months, customers), "x": x}
    Table.write(pl.DataFrame(history, nan_to_null=True), folder / "history.parquet")
    cases = pl.select(source_row=pl.int_range(customers)).with_columns(
        id="source_row", customer="source_row", observed_on=date(2024, 1, 15)
    )
    Table.write(cases, folder / "cases.parquet")


def column_means(path):
    return pl.scan_parquet(path).mean().collect().row(0, named=True)


def ours(folder, settings):
    cases, rows = Table.at(folder / "cases.parquet"), Table.at(folder / "history.parquet")
    history = History(
        name="h", path="-", customer="customer", month="month", columns=["x"], **settings
    )
    with timed():
        defined = define_features(Features(), [history], cases, cases.dtypes.names(), folder)
        built = build_features.work(folder, defined, cases, cases, {"h": rows})
    return column_means(built.table.path) if settings else None


def with_pandas(folder):
    import pandas as pd

    warnings.simplefilter("ignore", RuntimeWarning)  # NumPy warns of each empty window.
    with timed():
        cases = pd.read_parquet(
            folder / "cases.parquet",
            columns=["customer", "observed_on"],
            to_pandas_kwargs={"date_as_object": False},
        )
        rows = pd.read_parquet(
            folder / "history.parquet", to_pandas_kwargs={"date_as_object": False}
        )
        cases["now"] = cases.pop("observed_on").to_numpy().astype("datetime64[M]").astype("int32")
        rows["then"] = rows.pop("month").to_numpy().astype("datetime64[M]").astype("int32")
        rows = rows.merge(cases.reset_index(names="case"), on="customer")
        rows["back"] = rows["now"] - rows["then"]
        rows = rows.loc[rows["back"].between(1, MONTHS), ["case", "back", "x"]]
        wide = rows.pivot(index="case", columns="back", values="x")
        wide = wide.reindex(index=cases.index, columns=range(1, MONTHS + 1)).to_numpy()
        features = {
            f"h_x_{name}_{p}m": values
            for p in WINDOWS
            for name, values in zip(SUBSET, numpy_subset(wide, p), strict=True)
        }
        pd.DataFrame(features).to_parquet(
            folder / "pandas.parquet", compression="lz4", use_dictionary=False
        )
    return column_means(folder / "pandas.parquet")


def numpy_subset(wide, p):
    x = wide[:, :p]
    mean, prior, positive = np.nanmean(x, 1), np.nanmean(wide[:, p : 2 * p], 1), x > 0
    if_any = mean * 0
    return (
        mean,
        np.nansum(x, 1) + if_any,
        np.nanmin(x, 1),
        np.nanmax(x, 1),
        positive.sum(1) + if_any,
        np.where(positive.any(1), positive.argmax(1) + 1, p + 1) + if_any,
        np.nanstd(x, 1),
        x[:, 0] / np.where(mean == 0, np.nan, mean),
        np.nanmax(x[:, :-1] - x[:, 1:], 1),
        mean / np.where(prior == 0, np.nan, prior),
    )


def main(customers):
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(folder, customers // 10)
        small = measure(ours, folder, {})
        write_tables(folder, customers)
        full, subset = measure(ours, folder, {}), measure(ours, folder, {"aggregations": SUBSET})
        peer = measure(with_pandas, folder)
    for feature, mean in peer.value.items():
        np.testing.assert_allclose(subset.value[feature], mean, rtol=1e-9, err_msg=feature)
    runs = {
        "105 features, a tenth of the rows": small,
        "105 features": full,
        "30 features": subset,
        "30 features, pandas": peer,
    }
    print_table(
        f"Aggregations over {customers:,} customers and {customers * MONTHS:,} rows",
        ["Run", "Seconds", "CPU seconds", "Peak MB"],
        [[name, *run[:3]] for name, run in runs.items()],
    )
    speed, growth = peer.seconds / subset.seconds, full.seconds / small.seconds
    targets = [
        ["Within 4,000 MB", full.peak_mb, verdict(full.peak_mb <= 4000)],
        ["At least 4 times as fast as pandas", speed, verdict(speed >= 4)],
        ["Ten times the rows in at most 12 times as long", growth, verdict(growth <= 12)],
    ]
    print_table("Targets", ["Target", "Measured", "Verdict"], targets)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
