"""The stages from a month's tables to its scores: cohorts, features, scores and feed health.

No case's features or label depend on a later month, so one pass can serve several months.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from scorewright.core.checks import Checks
from scorewright.core.errors import InputError
from scorewright.core.monitoring.feed_health import passed_faults
from scorewright.core.monitoring.front_end import front_end_alerts, front_end_report
from scorewright.core.monitoring.rows import BAD
from scorewright.core.values.months import format_month, month_range
from scorewright.settings.cases import SnapshotCase
from scorewright.storage.table import Table
from scorewright.tasks.features.building import build_features
from scorewright.tasks.monitoring.cohorts import (
    ApplicationDetails,
    choose_cohorts,
    follow_outcomes,
    score_cases,
)
from scorewright.tasks.monitoring.feed_health import Faults, check_feeds
from scorewright.tasks.monitoring.inputs import MonthInputs
from scorewright.tasks.monitoring.summaries import ScoredMonth
from scorewright.tasks.portfolio.book import Book
from scorewright.tasks.portfolio.stage import open_book
from scorewright.tasks.sample.stage import take_cases


@dataclass(frozen=True)
class CohortCases:
    """The `cases` to score, out of the book's `all_cases`. `excluded` is by YYYY-MM and reason."""

    book: Book
    all_cases: Table
    cases: Table
    excluded: dict[str, dict[str, int]]


@dataclass(frozen=True)
class ScoredCohorts:
    """`features` and `rows` go row for row with the cohorts' cases."""

    cohorts: CohortCases
    features: Table
    rows: Table
    faults: Faults


def select_cohorts(inputs: MonthInputs, months: Sequence[date]) -> CohortCases:
    """The cases of these months, and of the earlier cohorts whose outcomes they report."""
    model, settings = inputs.model, inputs.model.settings
    firsts = (model.parameters(month, inputs.data_end(month)).first_cohort for month in months)
    wanted = sorted({*months}.union(*map(month_range, firsts, months)))
    is_dated = model.follows_outcomes or settings.case_type.own_history
    book = open_book(inputs.tables, settings, max(months) if is_dated else None)
    snapshots = None
    if isinstance(settings.case_type, SnapshotCase) and book.account_months:
        snapshots = book.account_months, settings.kind, settings.snapshots
    all_cases = take_cases(book, settings).table
    eligible = choose_cohorts(all_cases, wanted, snapshots)
    if not eligible.cases.rows:
        raise InputError(f"There is no data for {format_month(max(months))}: no case to score.")
    return CohortCases(book, all_cases, eligible.cases, eligible.excluded)


def build_cohort_features(inputs: MonthInputs, cohorts: CohortCases) -> Table:
    """Build the features as the card's run defined them."""
    applications, histories = inputs.tables["applications"], inputs.tables.histories
    return build_features(inputs.model.run.features, cohorts.cases, applications, histories).table


def score_cohorts(inputs: MonthInputs, cohorts: CohortCases, features: Table) -> ScoredCohorts:
    """Score the cases, add the outcomes that are known, and look for broken characteristics."""
    model, book, cases, outcomes = inputs.model, cohorts.book, cohorts.cases, None
    if model.follows_outcomes and book.data_end:
        measures = {BAD: model.reference.label} | model.reference.early_measures
        outcomes = follow_outcomes(cases, book.account_months, measures, book.data_end)
    applications, details = inputs.tables["applications"], ApplicationDetails.of(model.settings)
    reasons = not model.outcomes
    rows = score_cases(model.card, cases, features, applications, details, outcomes, reasons)
    faults = check_feeds(model.card, model.baseline, cases, features)
    return ScoredCohorts(cohorts, features, rows, faults)


def review_scores(
    inputs: MonthInputs, month: date, checks: Checks, scored: ScoredCohorts, force: bool
) -> ScoredMonth:
    """Refuse a month with a broken feed, unless forced: people are decided on by these scores."""
    baseline, name = inputs.model.baseline, format_month(month)
    excluded, faults = scored.cohorts.excluded.get(name, {}), scored.faults.get(name, ())
    front_end = front_end_report(baseline, scored.rows.read(), excluded)
    shifts = front_end_alerts(baseline, front_end, False, faults) if front_end else ()
    alerts = [*inputs.faults(month), *faults, *shifts]
    alerts = [alert for alert in alerts if alert.subject not in inputs.model.down]
    forced = passed_faults(alerts, name, force)
    warned = (a.message for a in alerts if a.check != "sample size" and a.message not in forced)
    return ScoredMonth(
        month=month,
        card=inputs.model.run.name,
        retrospective=inputs.model.role == "retrospective",
        rows=scored.rows.rows,
        excluded=excluded,
        mean_score=front_end.mean_score if front_end else None,
        warnings=warned,
        forced=forced,
        checks=checks,
    )
