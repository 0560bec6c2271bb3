"""A small synthetic book with rejects, an old score and a protected column, and its project."""

import numpy as np
import polars as pl

PROJECT = """
[applications]
path = "loans.parquet"
id = "loan"
weight = "weight"
decision = "accepted"
rejected = ["no"]
old_score = "old"
[label]
column = "status"
bad = ["bad"]
good = ["good"]
[features]
ignore = ["channel"]
protected = ["sex"]
[challengers]
enabled = false
"""
MARKUP = "<img src=x onerror=alert(1)></script>"


def book(rows=4000):
    """Women have lower incomes. The column `id` is a real characteristic under an awkward name."""
    random = np.random.default_rng(3)
    woman = random.random(rows) < 0.4
    debt, income, third, noise = random.normal(size=(4, rows)).round(2)
    income -= 1.5 * woman
    bad = random.random(rows) < 1 / (1 + np.exp(2.6 - 0.9 * debt + 0.8 * income + 0.6 * third))
    old = (500 - 30 * debt + 20 * noise).round()
    return pl.DataFrame(
        {
            "loan": np.arange(rows)[::-1],
            "weight": random.choice([1.0, 2.0], rows),
            "debt": debt,
            "income": income.round(2),
            "id": third,
            "amount": random.choice([1000, 5000], rows),
            "channel": random.choice(["web", "shop", "phone"], rows),
            "sex": np.where(woman, MARKUP, "m"),
            "old": old,
            "accepted": np.where(old < 470, "no", "yes"),
            "status": np.where(old < 470, "none", np.where(bad, "bad", "good")),
        }
    )


def write_book(folder, settings="", frame=None):
    folder.mkdir(exist_ok=True)
    (book() if frame is None else frame).write_parquet(folder / "loans.parquet")
    return write_project(folder, settings)


def write_project(folder, settings):
    (folder / "project.toml").write_text(PROJECT + settings)
    return folder / "project.toml"
