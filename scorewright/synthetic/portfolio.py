"""A whole synthetic portfolio, made in pieces that share no customer."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from scorewright.synthetic import chain
from scorewright.synthetic.applicants import draw_applicants
from scorewright.synthetic.bureau import bureau_tables
from scorewright.synthetic.decisions import decide
from scorewright.synthetic.paths import Accounts, States, rows_by_mob, walk
from scorewright.synthetic.plan import Floats, Integers, PortfolioPlan

PIECE = 200_000
FOLLOWED_MONTHS = 24
BAD_BUCKET, INDETERMINATE_BUCKET = 4, 2
TABLES = ("applications", "performance", "bureau", "enquiries", "truth")


@dataclass(frozen=True)
class SyntheticPortfolio:
    """The lender's tables, and in `truth` what would have become of each applicant if booked.

    `truth` is in the order of `applications`. Its `outcome`, `bad`, `pd` and `p_indeterminate`
    are as of `plan.window`; `bad_mob` is the first MOB at `plan.bad_dpd`, if within 24 months.
    """

    plan: PortfolioPlan
    applications: pl.DataFrame
    performance: pl.DataFrame
    bureau: pl.DataFrame
    enquiries: pl.DataFrame
    truth: pl.DataFrame


def generate_portfolio(
    applications: int,
    seed: int = 0,
    *,
    months: int = PortfolioPlan.months,
    drift: bool = PortfolioPlan.drift,
    reversal: bool = PortfolioPlan.reversal,
) -> SyntheticPortfolio:
    plan = PortfolioPlan(applications, seed, months, drift, reversal)
    made = list(pieces(plan))
    tables = {name: pl.concat(getattr(piece, name) for piece in made) for name in TABLES}
    return SyntheticPortfolio(plan, **tables)


def pieces(plan: PortfolioPlan) -> Iterator[SyntheticPortfolio]:
    for done in range(0, plan.applications, PIECE):
        yield _piece(plan, first_id=done + 1, count=min(PIECE, plan.applications - done))


def _piece(plan: PortfolioPlan, first_id: int, count: int) -> SyntheticPortfolio:
    rng = np.random.default_rng([plan.seed, first_id])
    ids = first_id + np.arange(count)
    customers, applicants = draw_applicants(rng, count, plan)
    decisions = decide(rng, applicants, plan)
    keys = {
        "application_id": ids,
        "customer_id": first_id + applicants.customer,
        "applied_on": plan.first_days(applicants.month) + applicants.day,
    }

    opened = np.flatnonzero(decisions["opened_on"].is_not_null())
    opened_in = decisions["opened_on"].drop_nulls().to_numpy().astype("datetime64[M]")
    booked = (opened_in - np.datetime64(plan.first_month, "M")).astype(np.int64)
    last_mob = np.full(count, FOLLOWED_MONTHS)
    last_mob[opened] = np.maximum(FOLLOWED_MONTHS, plan.months - 1 - booked)
    risk = applicants.risk + rng.normal(0, chain.HIDDEN_RISK, count)
    states = walk(rng, risk, last_mob)
    limit = applicants.form["amount"].to_numpy()
    accounts = Accounts(ids[opened], booked, limit[opened], risk[opened], states[:, opened])

    bureau, enquiries = bureau_tables(rng, customers, applicants, first_id, plan)
    return SyntheticPortfolio(
        plan=plan,
        applications=pl.DataFrame(keys).hstack(applicants.form).hstack(decisions),
        performance=pl.concat(rows_by_mob(rng, accounts, plan)),
        bureau=bureau,
        enquiries=enquiries,
        truth=_truth(ids, applicants.risk, states, plan.window),
    )


def _truth(ids: Integers, risk: Floats, states: States, window: int) -> pl.DataFrame:
    is_bad = states[: FOLLOWED_MONTHS + 1] >= BAD_BUCKET
    worst = pl.lit(pl.Series(states[: window + 1].max(axis=0)))
    pd = chain.chance_of_reaching(BAD_BUCKET, window, risk)
    not_good = chain.chance_of_reaching(INDETERMINATE_BUCKET, window, risk)
    return pl.select(
        application_id=pl.Series(ids),
        pd=pl.Series(pd),
        p_indeterminate=pl.Series(not_good - pd),
        bad=(worst >= BAD_BUCKET).cast(pl.Int8),
        outcome=pl.when(worst >= BAD_BUCKET)
        .then(pl.lit("bad"))
        .when(worst >= INDETERMINATE_BUCKET)
        .then(pl.lit("indeterminate"))
        .otherwise(pl.lit("good")),
        bad_mob=pl.when(pl.Series(is_bad.max(axis=0))).then(pl.Series(is_bad.argmax(axis=0))),
    )
