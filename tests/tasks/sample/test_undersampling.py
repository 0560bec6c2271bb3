from datetime import date

import numpy as np
import polars as pl
import pytest

from scorewright.core.errors import InputError
from scorewright.settings.sample import Sampling
from scorewright.storage.table import Table
from scorewright.tasks.sample.undersampling import undersample

ROWS = 12_000
METHODS = [
    Sampling(method="random"),
    Sampling(method="stratified", by=("^channel$",)),
    Sampling(method="cluster"),
]
DEVELOPMENT_GOODS = pl.col("split").eq_missing("development") & pl.col("label").eq_missing(0)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("sample"), np.random.default_rng(0)
    risk = rng.standard_normal(ROWS)
    features = pl.DataFrame(
        {
            "risk": risk,
            "^channel$": rng.choice(["web", "shop", None], ROWS).tolist(),
            "gappy": np.where(risk > 1, np.nan, rng.random(ROWS)),
            "empty": [None] * ROWS,
        }
    )
    sample = pl.DataFrame(
        {
            "source_row": np.arange(ROWS)[::-1],
            "month": [date(2020, month, 1) for month in rng.integers(1, 7, ROWS)],
            "weight": rng.choice([0.0, 1.0, 2.5], ROWS),
            "label": (rng.random(ROWS) < 1 / (1 + np.exp(2.2 - risk))).astype(np.int8),
            "split": rng.choice(["development", "development", "validation"], ROWS),
            "exclusion": pl.Series([None] * ROWS, dtype=pl.String),
        }
    )
    frames = sample, features, features.reverse()
    return [Table.write(frame, folder / f"{n}.parquet") for n, frame in enumerate(frames)]


@pytest.mark.parametrize("settings", METHODS, ids=lambda settings: settings.method)
def test_only_development_goods_are_thinned_and_they_keep_their_weight(tmp_path, tables, settings):
    before = tables[0].read()
    after = undersample.work(tmp_path, *tables, settings, 0).read()
    was_good = before.select(DEVELOPMENT_GOODS).to_series()
    assert after.filter(~was_good).equals(before.filter(~was_good))

    kept = after.filter(DEVELOPMENT_GOODS, pl.col("weight") > 0)
    bads = before.filter(pl.col("weight") > 0, split="development", label=1)
    assert len(kept) == len(bads)
    assert kept["weight"].sum() == pytest.approx(before.filter(was_good)["weight"].sum())
    assert after["split"].is_null().equals(after["exclusion"].eq_missing("undersampled"))
    assert after.equals(undersample.work(tmp_path, *tables, settings, 0).read())
    assert not after.equals(undersample.work(tmp_path, *tables, settings, 1).read())


@pytest.mark.parametrize("settings", METHODS, ids=lambda settings: settings.method)
def test_a_weighted_fit_finds_the_planted_odds(tmp_path, tables, settings):
    from sklearn.linear_model import LogisticRegression

    after = undersample.work(tmp_path, *tables, settings, 0).read().hstack(tables[1].read())
    rows = after.filter(split="development")
    model = LogisticRegression().fit(rows.select("risk"), rows["label"], rows["weight"])
    assert (model.intercept_[0], model.coef_[0, 0]) == pytest.approx((-2.2, 1.0), abs=0.15)


def test_each_month_and_channel_keeps_its_weight(tmp_path, tables):
    def totals(sample):
        goods = sample.read().hstack(tables[1].read()).filter(DEVELOPMENT_GOODS)
        goods = goods.with_columns(channel=goods.get_column("^channel$"))
        sums = goods.group_by("month", "channel").agg(pl.col("weight").sum())
        return sums.sort("month", "channel")["weight"].to_list()

    thinned = undersample.work(tmp_path, *tables, METHODS[1], 0)
    assert totals(thinned) == pytest.approx(totals(tables[0]))


@pytest.mark.parametrize("settings", [Sampling(), Sampling(method="cluster", goods_per_bad=1e300)])
def test_with_nothing_to_drop_the_sample_is_unchanged(tmp_path, tables, settings):
    assert undersample.work(tmp_path, *tables, settings, 0).read().equals(tables[0].read())


@pytest.mark.parametrize(("column", "message"), [("rsk", "mean 'risk'"), ("risk", "coarser")])
def test_unusable_strata_are_refused(tmp_path, tables, column, message):
    with pytest.raises(InputError, match=message):
        undersample.work(tmp_path, *tables, Sampling(method="stratified", by=(column,)), 0)
