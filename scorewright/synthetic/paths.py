"""Every applicant's path through the buckets, and the monthly rows of those who were booked."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from scorewright.synthetic import chain
from scorewright.synthetic.plan import Floats, Integers, PortfolioPlan

CLOSED, GONE = -1, -2
States = NDArray[np.int8]


@dataclass(frozen=True)
class Accounts:
    """The booked applications."""

    application_id: Integers
    booked: Integers
    limit: Floats
    risk: Floats
    states: States


def walk(rng: Generator, risk: Floats, last_mob: Integers) -> States:
    """The state at each MOB (rows) of each applicant (columns), as far as its `last_mob`."""
    states = np.full((int(last_mob.max()) + 1, len(risk)), GONE, dtype=np.int8)
    states[0] = 0
    first_cell = chain.risk_level(risk) * chain.STATES
    live = np.arange(len(risk))
    for mob in range(1, len(states)):
        state = states[mob - 1, live]
        goes_on = (state != CLOSED) & (state < chain.STATES - 1) & (last_mob[live] >= mob)
        live, state = live[goes_on], state[goes_on]
        limits = chain.move_chances(mob).cumsum(axis=2).reshape(-1, chain.CLOSE + 1).T
        cell, draw = first_cell[live] + state, rng.random(len(live))
        move = sum(draw >= limit[cell] for limit in limits[:-1])
        states[mob, live] = np.choose(move, [state + 1, state, state - 1, 0, CLOSED])
    return states


def rows_by_mob(rng: Generator, accounts: Accounts, plan: PortfolioPlan) -> Iterator[pl.DataFrame]:
    count = len(accounts.booked)
    # Under 30, so that 90 days past due is exactly M4.
    days_since_due = rng.integers(1, 29, count, dtype=np.int32)
    usual_use = 1 / (1 + np.exp(0.2 - 0.4 * accounts.risk - rng.normal(0, 0.6, count)))
    use = rng.uniform(0.8, 1.0, count)
    for mob, states in enumerate(accounts.states):
        live = np.flatnonzero((states != GONE) & (accounts.booked + mob < plan.months))
        state = states[live].astype(np.int32)
        if mob:
            use[live] = _next_use(rng, use[live], usual_use[live], state)
        owed = np.round(use[live] * accounts.limit[live], 2)
        written_off = state >= chain.WRITTEN_OFF
        yield pl.DataFrame(
            {
                "application_id": accounts.application_id[live],
                "month": plan.first_days(accounts.booked[live] + mob),
                "days_past_due": (30 * (state - 1) + days_since_due[live]) * (state > 0),
                "balance": owed * ((state != CLOSED) & ~written_off),
                "credit_limit": accounts.limit[live],
                "written_off": written_off,
                "closed": state == CLOSED,
                "write_off_amount": owed * (state == chain.WRITTEN_OFF),
                "recovery": _recoveries(rng, owed, state),
            }
        )


def _next_use(rng: Generator, use: Floats, usual: Floats, state: NDArray[np.int32]) -> Floats:
    """Payers drift to their usual share of the limit; interest builds up on the others."""
    paying = np.clip(use + 0.1 * (usual - use) + rng.uniform(-0.05, 0.05, len(use)), 0.01, 1)
    return np.where(state > 0, use * (1 + 0.012 * (state < chain.WRITTEN_OFF)), paying)


def _recoveries(rng: Generator, owed: Floats, state: NDArray[np.int32]) -> Floats:
    chased = np.flatnonzero(state > chain.WRITTEN_OFF)
    share = rng.uniform(0, 0.2, len(chased)) * (rng.random(len(chased)) < 0.3)
    recovered = np.zeros(len(owed))
    recovered[chased] = np.round(owed[chased] * share, 2)
    return recovered
