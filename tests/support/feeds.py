"""Synthetic applicants, a tenth of them with no bureau file, and a card fitted on such."""

from functools import cache

import numpy as np
import polars as pl

from scorewright import ScorecardClassifier


def applicants(rows, seed):
    rng = np.random.default_rng(seed)
    thin = rng.random(rows) < 0.1
    columns = {
        "debt": rng.normal(0.35, 0.08, rows).round(3),
        "age": rng.integers(18, 70, rows),
        "income": rng.lognormal(10, 0.5, rows).round(),
        "home": rng.choice(["own", "rent", "family"], rows),
        "utilisation": np.where(thin, np.nan, rng.beta(2, 3, rows)),
        "arrears": np.where(thin, np.nan, rng.poisson(0.6, rows)),
    }
    return pl.DataFrame(columns, nan_to_null=True)


@cache
def fitted_card(goods_kept=1.0):
    table, rng = applicants(12_000, seed=0), np.random.default_rng(9)
    logit = table.select(
        10 * pl.col("debt")
        - pl.col("age") / 30
        - pl.col("income").log()
        + (pl.col("home") == "rent")
        + (2.5 * pl.col("utilisation") + 0.7 * pl.col("arrears")).fill_null(1.6)
        + 4
    ).to_series()
    bad = rng.logistic(size=len(table)) < logit.to_numpy()
    kept = bad | (rng.random(len(table)) < goods_kept)
    weights = np.where(bad, 1, 1 / goods_kept)[kept]
    return ScorecardClassifier(method="woe").fit(table.filter(kept), bad[kept], weights).card_
