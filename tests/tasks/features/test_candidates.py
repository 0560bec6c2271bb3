from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from scorewright.core.errors import InputError
from scorewright.storage.table import Table
from scorewright.tasks.features.candidates import choose_candidates

ROWS = 6_000
RANDOM = np.random.default_rng(0)
BAD = RANDOM.random(ROWS) < 0.15
REJECTED = np.arange(ROWS) % 6 == 0
LATER = np.arange(ROWS) % 5 == 0
NOISE, CHANCE = RANDOM.normal(size=ROWS), RANDOM.random(ROWS)
SAMPLE = pl.DataFrame(
    {"bad": BAD, "rejected": REJECTED, "period_split": np.where(LATER, "oot", "development")}
).with_columns(
    source_row=pl.int_range(ROWS),
    label=pl.when(~pl.col("rejected")).then(pl.col("bad").cast(pl.Int8)),
    split=pl.when(~pl.col("rejected")).then("period_split"),
)
DAYS = [date(2020, 1, 1) + timedelta(int(day)) for day in CHANCE * 900]

UNSAFE = {
    "opened": (DAYS, "raw date"),
    "opened as text": ([f"{day:%d/%m/%y}" for day in DAYS], "raw date"),
    "opened as a number": ([int(f"{day:%Y%m%d}") for day in DAYS], "raw date"),
    "date of opening": ((CHANCE * 900 + 43_000).round(), "raw date"),
    "^reference$": ([f"A{row}" for row in range(ROWS)], "identifier"),
    "serial": (np.arange(ROWS) + 500, "identifier"),
    "serial with gaps": (RANDOM.choice(ROWS * 10, ROWS, replace=False), "identifier"),
    "phone": (RANDOM.integers(7 * 10**9, 8 * 10**9, ROWS), "identifier"),
    "customerID": (RANDOM.integers(0, 2_000, ROWS), "identifier"),
    "tags": ([[1]] * ROWS, "type is List"),
    "rate granted": (np.where(REJECTED, np.nan, NOISE), "0% of rejects"),
    "repaid": (NOISE - 4 * BAD, "nearly separates"),
    "closed on time": (np.where(BAD, np.nan, NOISE), "nearly separates"),
    "status": (np.where(BAD, "late", "paid"), "nearly separates"),
    "code amid the range": (np.where(BAD, 0, NOISE), "nearly separates"),
    "recovery fee": (np.where(BAD & (CHANCE < 0.6), abs(NOISE), 0), "almost no goods"),
}
HONEST = {
    "amount": np.exp(NOISE + 9),
    "income": np.exp(NOISE + 11).round(),
    "income in a small currency": np.exp(NOISE + 20).round(),
    "days since birth": -RANDOM.integers(7_000, 25_000, ROWS),
    "days since ID was issued": RANDOM.integers(0, 5_000, ROWS),
    "year built": RANDOM.integers(1900, 2020, ROWS),
    "bureau score": (600 + 50 * (NOISE - 1.7 * BAD)).round(),
    "often missing for bads": np.where(np.where(BAD, 0.66, 0.1) > CHANCE, np.nan, NOISE),
    "rarely but surely bad": BAD & (CHANCE < 0.05),
    "postal area": [f"P{int(each * 80)}" for each in CHANCE],
    "leaks only out of time": np.where(LATER, BAD * 100, NOISE),
    "empty": [None] * ROWS,
}
FEATURES = pl.DataFrame({name: values for name, (values, _) in UNSAFE.items()} | HONEST)


def choose(folder, names=None, exempt=(), rows=slice(None)):
    sample = Table.write(SAMPLE[rows], folder / "sample.parquet")
    features = Table.write(FEATURES[rows], folder / "features.parquet")
    return choose_candidates.work(folder, sample, features, names or FEATURES.columns, exempt)


def test_planted_columns_are_withheld_and_honest_ones_kept(tmp_path):
    found = choose(tmp_path)
    assert found.kept == tuple(HONEST)
    for name, (_, reason) in UNSAFE.items():
        assert reason in found.withheld[name], name


def test_row_order_changes_nothing(tmp_path):
    assert choose(tmp_path, rows=RANDOM.permutation(ROWS)) == choose(tmp_path)


def test_snapshots_that_repeat_an_account_do_not_hide_its_id(tmp_path):
    found = choose(tmp_path, rows=np.repeat(np.arange(ROWS), 3))
    assert {"serial", "^reference$"} <= found.withheld.keys()


def test_a_small_sample_does_not_make_leaks_of_honest_columns(tmp_path):
    assert choose(tmp_path, list(HONEST), rows=slice(300)).withheld == {}


def test_a_column_that_the_user_lists_is_kept(tmp_path):
    assert choose(tmp_path, ["repaid", "serial"], exempt=["Repaid"]).kept == ("repaid",)


def test_withholding_everything_names_the_way_out(tmp_path):
    with pytest.raises(InputError, match=r"'repaid' is withheld.*\[features\] use"):
        choose(tmp_path, ["repaid"])
