"""Worked examples for the statistics, and a small synthetic sample with a card to judge."""

from datetime import date

import numpy as np
import polars as pl

from scorewright.core.evaluation.tally import Tally
from scorewright.core.fitting.fit import fit_card
from scorewright.core.fitting.options import CardOptions
from scorewright.storage.table import Table

E_LABELS, E_PDS = [0, 0, 1, 1], np.array([0.1, 0.4, 0.35, 0.8])
T_BANDS = Tally.of_bands([250, 330, 420], [50, 30, 20], [527, 554, 574])
T_COUNTS = [200, 300, 400, 50, 30, 20]
T_SCORES = np.repeat([527, 554, 574] * 2, T_COUNTS)
T_LABELS = np.repeat([0, 0, 0, 1, 1, 1], T_COUNTS)
T_ROWS = Tally.of_rows(T_SCORES, T_LABELS)

AWKWARD_NAME = "a.b[0] \"'\\ </script><i>{{ x }}"
AWKWARD_LEVEL = "</script><!-- <img src=x> datum['y']"


def synthetic_cases(rows=3000, dated=True):
    """The sample and its features. Two columns matter alone, and two others only together."""
    random = np.random.default_rng(0)
    income, left, right = random.normal(size=(3, rows))
    home = random.choice(["own", "rent", AWKWARD_LEVEL], rows)
    logit = -1.5 - 1.2 * income + (home == "rent") + 1.5 * np.sign(left * right)
    features = pl.DataFrame({"income": income, AWKWARD_NAME: home, "left": left, "right": right})
    months = pl.date_range(date(2023, 1, 1), date(2023, 10, 1), "1mo", eager=True)
    number = pl.col("case_no")
    sample = (
        pl.DataFrame(
            {
                "case_no": np.arange(rows),
                "id": np.arange(rows) + 1000,
                "month": months.gather(random.integers(0, 10, rows)),
                "weight": random.choice([1.0, 2.5], rows),
                "label": (random.random(rows) < 1 / (1 + np.exp(-logit))).astype(np.int8),
                "held": random.random(rows) < 0.4,
            }
        )
        .with_columns(month=pl.when(pl.lit(dated)).then("month"), scorable=number % 50 != 0)
        .with_columns(
            label=pl.when(number % 50 > 3).then("label"),
            period_split=pl.when(number % 50 < 2)
            .then(None)
            .when(pl.col("month") >= date(2023, 9, 1))
            .then(pl.lit("oot"))
            .when("held")
            .then(pl.lit("validation"))
            .otherwise(pl.lit("development")),
        )
        .with_columns(
            split=pl.when(pl.col("label").is_not_null()).then("period_split"),
            outcome=pl.when(pl.col("period_split").is_not_null()).then(
                pl.col("label").replace_strict({0: "good", 1: "bad"}, default="indeterminate")
            ),
        )
    )
    return sample.drop("held"), features


def fitted(sample, features, **options):
    learn = sample["split"].eq_missing("development")
    labels, weights = sample["label"].filter(learn), sample["weight"].filter(learn)
    return fit_card(features.filter(learn), labels, weights, CardOptions(method="woe", **options))


def stored(folder, sample, features):
    return (
        Table.write(sample, folder / "sample.parquet"),
        Table.write(features, folder / "features.parquet"),
    )


def blocks_in(parents, kind):
    """Every block of that class in the sections, however deeply nested."""
    return [
        found
        for parent in parents
        for found in ([parent] if isinstance(parent, kind) else [])
        + blocks_in(getattr(parent, "blocks", ()), kind)
    ]
