"""Synthetic applicants, a tenth of them with no bureau file, and a card fitted on such."""

from functools import cache

import numpy as np
import polars as pl

from scorewright import ScorecardClassifier
from scorewright.core.card.card import Variant
from scorewright.core.card.predicate_sql import parse_predicate
from scorewright.core.monitoring.condition_columns import with_development_shares
from scorewright.core.segments.routing import SegmentConditions
from scorewright.core.strategy.policy import Policy, RejectRule, Threshold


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


def with_condition_columns(table, seed):
    """Columns that say nothing of risk. -1 is no judgment debt, and only the web has a device."""
    rng, rows = np.random.default_rng(seed), table.height
    columns = {
        "channel": rng.choice(["web", "branch", "broker"], rows, p=[0.45, 0.4, 0.15]),
        "watch": rng.choice(["clear", "fraud", ""], rows, p=[0.92, 0.03, 0.05]),
        "tenure": rng.integers(18, 75, rows),
        "product": rng.choice([11, 12, 47], rows),
        "judgment": np.where(rng.random(rows) < 0.97, -1, rng.lognormal(7, 1, rows)),
        "deceased": rng.random(rows) < 0.01,
        "joined": np.where(rng.random(rows) < 0.3, np.nan, rng.integers(1990, 2020, rows)),
    }
    columns["device"] = np.where(columns["channel"] == "web", rng.integers(0, 100, rows), np.nan)
    return table.hstack(pl.DataFrame(columns, nan_to_null=True))


@cache
def card_with_conditions():
    """The web and the branches have a card each, which is a copy of the pooled one."""
    card, when = fitted_card(), parse_predicate
    segments = {name: when(f"channel = '{name}'") for name in ("web", "branch")}
    cutoffs = ["tenure < 30", "product in (11, 12)", "joined is null"]
    rules = ["watch = 'fraud'", "judgment > 500", "deceased", "device > 98"]
    policy = Policy(
        cutoffs=[
            *(Threshold(segment=sql, when=when(sql), approve_from=540) for sql in cutoffs),
            Threshold(segment="all", approve_from=530),
        ],
        rules=[RejectRule(name=sql, when=when(sql)) for sql in rules],
    )
    variants = [Variant(segment=name, characteristics=card.characteristics) for name in segments]
    card = card.model_copy(
        update={
            "segments": SegmentConditions.named(segments),
            "variants": tuple(variants),
            "policy": policy,
        }
    )
    developed = with_condition_columns(applicants(5_000, seed=0), seed=3)
    return with_development_shares(card, developed.lazy().select, np.ones(developed.height))
