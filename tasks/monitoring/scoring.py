"""From the tables to scored rows, for several months at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from scorewright.core.errors import InputError
from scorewright.core.monitoring.rows import BAD
from scorewright.core.values.months import format_month
from scorewright.settings.cases import SnapshotCase
from scorewright.storage.table import Table
from scorewright.tasks.features.building import build_features
from scorewright.tasks.monitoring.cohorts import (
    Cohorts,
    Details,
    choose_cohorts,
    follow_outcomes,
    score_cases,
)
from scorewright.tasks.monitoring.feed_health import Faults, check_feeds
from scorewright.tasks.monitoring.inputs import MonthInputs
from scorewright.tasks.portfolio.stages import open_book, take_cases


@dataclass(frozen=True)
class ScoredCohorts:
    """`features` and `rows` go row for row with the cohorts' cases."""

    everyone: Table
    cohorts: Cohorts
    features: Table
    rows: Table
    faults: Faults


def score_cohorts(read: MonthInputs, months: Sequence[date]) -> ScoredCohorts:
    """No case's features or label depend on a later month, so one pass serves every month."""
    watched, inputs = read.watched, read.inputs
    settings, run = watched.settings, watched.run
    dated = watched.follows_outcomes or settings.case_type.own_history
    book = open_book(inputs, settings, max(months) if dated else None)
    everyone = take_cases(book, settings).table
    snapshots = None
    if isinstance(settings.case_type, SnapshotCase) and book.account_months:
        snapshots = book.account_months, settings.kind, settings.snapshots
    cohorts = choose_cohorts(everyone, months, snapshots)
    if not cohorts.cases.rows:
        raise InputError(f"There is no data for {format_month(max(months))}: no case to score.")
    applications = inputs["applications"]
    features = build_features(run.features, cohorts.cases, applications, inputs.histories).table
    outcomes = None
    if watched.follows_outcomes and book.data_end:
        measures = {BAD: watched.frozen.label} | watched.frozen.early_measures
        outcomes = follow_outcomes(cohorts.cases, book.account_months, measures, book.data_end)
    details = Details.of(settings)
    rows = score_cases(
        watched.card,
        cohorts.cases,
        features,
        applications,
        details,
        outcomes,
        reasons=not watched.outcomes,
    )
    faults = check_feeds(watched.card, watched.frozen.baseline, cohorts.cases, features)
    return ScoredCohorts(everyone, cohorts, features, rows, faults)
