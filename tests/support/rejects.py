"""Applicants with rejects: a table small enough to work by hand, and a synthetic policy."""

import numpy as np
import polars as pl

from scorewright.core.rejects.fixed_bins import FixedBins
from support.applicants import TABLE_T, applicants, fitted, from_counts

REJECTS_T = (300, 150, 50)
PDS_T = (0.2, 1 / 11, 1 / 21)


def table_t():
    """Features, labels, exact known PDs, and the known card's bins held fixed."""
    accepts, labels = from_counts(TABLE_T)
    features = pl.concat([accepts, pl.DataFrame({"x": np.repeat([0, 1, 2], REJECTS_T)})])
    labels = np.r_[labels, np.full(sum(REJECTS_T), np.nan)]
    frozen = FixedBins.of(fitted(features, labels), features)
    return features, labels, np.take(PDS_T, features["x"]), frozen


def declined_on_income(rows=4_000, seed=0):
    """Features, labels with the declined hidden, the true labels, and the old score."""
    features, truth = applicants(rows, seed)
    old = np.log(features["income"].to_numpy()) + np.random.default_rng(seed + 1).normal(
        0, 0.3, rows
    )
    return features, np.where(old < np.quantile(old, 0.3), np.nan, truth), truth, old
