"""A small synthetic lender whose risk changes in known ways, for tests that run whole flows."""

import json

import numpy as np
import polars as pl

PROJECT = """
name = "loans"
[applications]
path = "loans.parquet"
id = "loan"
date = "applied_on"
[label]
column = "status"
bad = ["bad"]
good = ["repaid"]
event_date = "defaulted_on"
observed_until = "2023-12"
window = 3
[challengers]
enabled = false
"""
# The last month that a first card sees. The log-odds of bad then rise by SHIFT.
AS_OF, SHIFT = "2022-12", 0.8
# The applicants of this month have far more debt.
DRIFTED = "2023-12"


def write_lender(folder, settings="", debt_effect_later=1.0, a_month=500):
    """Two years of loans, and their project file with any further `settings`."""
    random = np.random.default_rng(7)
    month = np.repeat(np.arange(24), a_month)
    later = month >= 12
    debt, income = random.normal(size=(2, len(month))).round(2)
    debt += 1.5 * (month == 23)
    logit = -2.4 + np.where(later, debt_effect_later, 1.0) * debt - 0.7 * income + SHIFT * later
    bad = (random.random(len(month)) < 1 / (1 + np.exp(-logit))) & (month < 22)
    applied = np.datetime64("2022-01") + month
    pl.DataFrame(
        {
            "loan": np.arange(len(month)),
            "applied_on": applied.astype("datetime64[D]"),
            "debt": debt,
            "income": income,
            "status": np.where(bad, "bad", "repaid"),
            "defaulted_on": np.where(bad, applied + 2, np.datetime64("NaT")).astype(
                "datetime64[D]"
            ),
        }
    ).write_parquet(folder / "loans.parquet")
    (folder / "project.toml").write_text(PROJECT + settings)
    return folder / "project.toml"


def steps_of(run_dir):
    """Whether each step of a run was reused, by title."""
    steps = json.loads((run_dir / "manifest.json").read_text())["steps"]
    return {step["step"]: step["reused"] for step in steps}
