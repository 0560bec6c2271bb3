"""Who applies and when, what they put on the form, and the risk that follows from it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from scorewright.synthetic.plan import DRIFT_MONTHS, Floats, Integers, PortfolioPlan

NOT_WORKING = 365243
DRIFT_SIZE = 0.9  # In standard deviations.

# Each category's share of applicants, and what it adds to their risk.
Categories = dict[str, tuple[float, float]]
CHANNELS: Categories = {"branch": (0.3, -0.15), "online": (0.35, 0.0), "broker": (0.35, 0.2)}
HOUSING: Categories = {
    "owner": (0.18, -0.4),
    "mortgage": (0.34, -0.2),
    "renter": (0.38, 0.25),
    "with family": (0.1, 0.35),
}
PURPOSES: Categories = {
    "car": (0.27, -0.15),
    "home improvement": (0.22, -0.1),
    "debt consolidation": (0.3, 0.15),
    "education": (0.07, 0.0),
    "small business": (0.05, 0.4),
    "other": (0.09, 0.05),
}
REGIONS: Categories = dict.fromkeys(("north", "east", "south", "west", "central"), (0.2, 0.0))
SEXES: Categories = {"F": (0.48, 0.0), "M": (0.52, 0.0)}


@dataclass(frozen=True)
class Customers:
    """Lasting traits, each standard normal. The bureau's records are noisy readings of them."""

    borrowing: Floats
    lateness: Floats
    shopping: Floats
    thin_file: np.ndarray


@dataclass(frozen=True)
class SyntheticApplicants:
    """One entry per application, in date order."""

    customer: Integers
    month: Integers
    day: Integers
    form: pl.DataFrame
    risk: Floats
    # The part of the risk that the legacy score knows.
    legacy_risk: Floats


def draw_applicants(
    rng: Generator, count: int, plan: PortfolioPlan
) -> tuple[Customers, SyntheticApplicants]:
    # A customer's applications fall in independent months, so every month has the same mix.
    visits = rng.choice([1, 2, 3], count, p=[0.86, 0.11, 0.03])
    customer = rng.permutation(np.repeat(np.arange(count), visits)[:count])
    month, day = np.divmod(np.sort(rng.integers(plan.months * 28, size=count)), 28)
    people = int(customer.max()) + 1
    borrowing, lateness, shopping = rng.standard_normal((3, people))
    customers = Customers(borrowing, lateness, shopping, thin_file=rng.random(people) < 0.06)

    person, person_risk = _draw_people(rng, people)
    drifted = plan.drift & (month >= plan.months - DRIFT_MONTHS)
    request, request_risk = _draw_requests(rng, drifted, plan)
    effects = person_risk[customer].hstack(request_risk)
    bureau = _bureau_risk(customers)[customer]
    legacy = effects.select("age", "annual_income", "debt_to_income", "housing")
    return customers, SyntheticApplicants(
        customer=customer,
        month=month,
        day=day,
        form=person[customer].hstack(request),
        risk=effects.to_numpy().sum(axis=1) + bureau,
        legacy_risk=legacy.to_numpy().sum(axis=1) + 0.5 * bureau,
    )


def _bureau_risk(customers: Customers) -> Floats:
    on_file = 0.45 * customers.borrowing + 0.4 * customers.lateness
    return np.where(customers.thin_file, 0.3, on_file) + 0.3 * customers.shopping


def _draw_people(rng: Generator, count: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What stays the same on each of a customer's forms, and each field's effect on risk."""
    maturity, earning, tenure = rng.standard_normal((3, count))
    earning, tenure = 0.3 * maturity + 0.95 * earning, 0.4 * maturity + 0.92 * tenure
    age = np.clip(18 + 21 * np.exp(0.45 * maturity), 18, 80).astype(np.int64)
    not_working = rng.random(count) < np.where(age >= 62, 0.6, 0.02)
    undeclared = rng.random(count) < 0.07
    credit_lines = rng.negative_binomial(5, 0.5, count)
    housing, housing_risk = _draw_category(rng, HOUSING, count)
    income = pl.Series(np.round(42_000 * np.exp(0.45 * earning), -2))
    days_employed = np.minimum(1_300 * np.exp(0.9 * tenure), (age - 16) * 365).astype(np.int64)
    fields = {
        "age": age,
        "sex": _draw_category(rng, SEXES, count)[0],
        "region": _draw_category(rng, REGIONS, count)[0],
        "housing": housing,
        "annual_income": income.scatter(np.flatnonzero(undeclared), None),
        "days_employed": np.where(not_working, NOT_WORKING, days_employed),
        "credit_lines": credit_lines,
        "has_landline": rng.random(count) < 0.35,
        "is_staff": rng.random(count) < 0.01,
    }
    effects = {
        "age": -0.2 * maturity,
        "housing": housing_risk,
        "annual_income": np.where(undeclared, 0.35, -0.3 * earning),
        "days_employed": np.where(not_working, -0.3, -0.3 * tenure),
        # U-shaped: both very few lines and very many are risky.
        "credit_lines": np.minimum(0.05 * (credit_lines - 5) ** 2, 1.0) - 0.35,
    }
    return pl.DataFrame(fields), pl.DataFrame(effects)


def _draw_requests(
    rng: Generator, drifted: np.ndarray, plan: PortfolioPlan
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What differs from one application to the next, and each field's effect on risk."""
    count = len(drifted)
    burden, settled, size = rng.standard_normal((3, count))
    burden += DRIFT_SIZE * drifted
    channel, channel_risk = _draw_category(rng, CHANNELS, count)
    purpose, purpose_risk = _draw_category(rng, PURPOSES, count)
    opposed = (channel == plan.reversed_channel).to_numpy()
    address_slope = np.where(opposed, 0.8, -0.8) if plan.reversal else -0.2
    fields = {
        "channel": channel,
        "purpose": purpose,
        "amount": np.clip(np.round(8_000 * np.exp(0.6 * size), -2), 1_000, 50_000),
        plan.drifting: np.round(1 / (1 + np.exp(1.0 - 0.55 * burden)), 3),
        plan.reversing: np.minimum(40 * np.exp(0.8 * settled), 216).astype(np.int64),
        "hour_applied": rng.integers(7, 23, count),
    }
    effects = {
        "channel": channel_risk,
        "purpose": purpose_risk,
        plan.drifting: 0.65 * burden,
        plan.reversing: address_slope * settled,
    }
    return pl.DataFrame(fields), pl.DataFrame(effects)


def _draw_category(rng: Generator, categories: Categories, count: int) -> tuple[pl.Series, Floats]:
    shares, risks = np.array(list(categories.values())).T
    drawn = rng.choice(len(categories), count, p=shares)
    return pl.Series(list(categories)).gather(drawn), risks[drawn]
