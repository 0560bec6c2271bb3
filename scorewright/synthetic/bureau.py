"""What the credit bureau holds on each customer around their applications."""

import numpy as np
import polars as pl
from numpy.random import Generator

from scorewright.synthetic.applicants import Customers, SyntheticApplicants
from scorewright.synthetic.plan import Integers, PortfolioPlan

MONTHS_BEFORE = 12


def bureau_tables(
    rng: Generator,
    customers: Customers,
    applicants: SyntheticApplicants,
    first_id: int,
    plan: PortfolioPlan,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The monthly series, and the dated enquiries."""
    customer, month = _covered_months(applicants, plan)

    searches = rng.poisson(0.18 * np.exp(0.8 * customers.shopping)[customer])
    days = plan.first_days(np.repeat(month, searches))
    enquiries = pl.DataFrame(
        {
            "customer_id": first_id + np.repeat(customer, searches),
            "enquired_on": days + rng.integers(0, 28, len(days)),
            "amount": np.round(4_000 * rng.lognormal(0, 0.7, len(days)), -2),
        }
    )

    # The last month would be loaded after the data's end.
    on_file = ~customers.thin_file[customer] & (month < plan.months - 1)
    customer, month = customer[on_file], month[on_file]
    pressure = 0.3 - customers.borrowing[customer] + rng.uniform(-0.7, 0.7, len(month))
    series = pl.DataFrame(
        {
            "customer_id": first_id + customer,
            "month": plan.first_days(month),
            "loaded_on": plan.first_days(month + 1) + rng.integers(2, 8, len(month)),
            "utilisation": np.round(1 / (1 + np.exp(pressure)), 3),
            "accounts_in_arrears": rng.poisson(0.08 * np.exp(1.2 * customers.lateness)[customer]),
        }
    )
    return series, enquiries


def _covered_months(
    applicants: SyntheticApplicants, plan: PortfolioPlan
) -> tuple[Integers, Integers]:
    """Each customer's months from a year before an application to the month of it.

    That last month comes after the observation point, so no feature may use it.
    """
    covered = np.zeros((applicants.customer.max() + 1, MONTHS_BEFORE + plan.months), dtype=bool)
    for offset in range(MONTHS_BEFORE + 1):
        covered[applicants.customer, applicants.month + offset] = True
    customer, column = np.nonzero(covered)
    return customer, column - MONTHS_BEFORE
