"""What the lender decided, by its legacy score, its rules and its underwriters."""

import numpy as np
import polars as pl
from numpy.random import Generator

from scorewright.synthetic.applicants import SyntheticApplicants
from scorewright.synthetic.plan import PortfolioPlan

LOW_SIDE_REASONS = ("existing relationship", "guarantor", "income verified")
HIGH_SIDE_REASONS = ("affordability", "documents missing")


def decide(rng: Generator, applicants: SyntheticApplicants, plan: PortfolioPlan) -> pl.DataFrame:
    """`legacy_score`, `decision`, `decline_reason`, `override_reason` and `opened_on`."""
    count = len(applicants.risk)
    score = np.round(600 - 50 * (applicants.legacy_risk + rng.normal(0, 0.5, count)))
    fraud = rng.random(count) < 0.008
    policy = (applicants.form[plan.drifting].to_numpy() > 0.65) | (rng.random(count) < 0.015)
    passes = score >= plan.legacy_cutoff
    overridden = (rng.random(count) < np.where(passes, 0.03, 0.02)) & ~fraud & ~policy
    approved = (passes != overridden) & ~fraud & ~policy

    opened_on = plan.first_days(applicants.month) + applicants.day + rng.integers(0, 8, count)
    in_time = opened_on.astype("datetime64[M]") <= np.datetime64(plan.last_month, "M")
    booked = approved & (rng.random(count) < 0.94) & in_time

    def one_of(reasons: tuple[str, ...]) -> pl.Series:
        return pl.Series(reasons).gather(rng.integers(len(reasons), size=count))

    return pl.select(
        legacy_score=pl.Series(score, dtype=pl.Int64),
        decision=_when(approved).then(pl.lit("approved")).otherwise(pl.lit("declined")),
        decline_reason=pl.coalesce(
            _when(fraud).then(pl.lit("fraud")),
            _when(policy).then(pl.lit("policy")),
            _when(passes & overridden).then(pl.lit("override")),
            _when(~approved).then(pl.lit("score")),
        ),
        override_reason=pl.coalesce(
            _when(overridden & passes).then(one_of(HIGH_SIDE_REASONS)),
            _when(overridden).then(one_of(LOW_SIDE_REASONS)),
        ),
        opened_on=_when(booked).then(pl.Series(opened_on)),
    )


def _when(mask: np.ndarray) -> "pl.expr.whenthen.When":
    return pl.when(pl.Series(mask))
