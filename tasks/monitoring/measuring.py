"""The figures of several months under one card, each as if that month had been run alone."""

from collections.abc import Sequence
from datetime import date

from scorewright.core.checks import Checks
from scorewright.core.errors import InputError, SourceUnavailableError
from scorewright.core.monitoring.month import MonitoringParameters
from scorewright.core.monitoring.months import month_range
from scorewright.core.values.months import format_month
from scorewright.runtime.cache import digest_of
from scorewright.runtime.faults import lack_of_room
from scorewright.runtime.mapping import mapped
from scorewright.tasks.inputs.tables import check_all
from scorewright.tasks.monitoring.audits import AuditScope, audit_entry, audit_production
from scorewright.tasks.monitoring.figures import measure_month
from scorewright.tasks.monitoring.fingerprints import InputFingerprints, input_fingerprints
from scorewright.tasks.monitoring.inputs import PRODUCTION, REKEYED, MonthInputs, read_months
from scorewright.tasks.monitoring.model import MonitoredModel
from scorewright.tasks.monitoring.results import MonthMeasurement, MonthStore
from scorewright.tasks.monitoring.scoring import ScoredCohorts, score_cohorts

MOST_AT_ONCE = 8
Outcome = MonthMeasurement | InputError


def measure_months(watched: MonitoredModel, months: Sequence[date]) -> dict[date, Outcome]:
    """The months share the heavy steps. Bad input there splits them, until it hits only its own.

    An error that says nothing about a month's data is raised, since it must not become a verdict.
    """
    watched.project  # noqa: B018  A project file that does not fit the card is no month's fault.
    try:
        read = read_months(watched, months)
        if len(months) == 1 or _reads_alike(read, min(months)):
            return _together(read, months)
    except InputError as error:
        if not _is_about_the_data(error):
            raise
        if len(months) == 1:
            return {months[0]: error}
    middle = len(months) // 2
    return measure_months(watched, months[:middle]) | measure_months(watched, months[middle:])


def _is_about_the_data(error: InputError) -> bool:
    return not (isinstance(error, SourceUnavailableError) or lack_of_room(error))


def _reads_alike(read: MonthInputs, first: date) -> bool:
    """False if a later month has changed a type or a spelling in the rows that the first sees."""
    return read_months(read.watched, [first]).seen(first) == read.seen(first)


def _together(read: MonthInputs, months: Sequence[date]) -> dict[date, Outcome]:
    watched, store = read.watched, MonthStore(read.watched)
    terms = {month: read.terms(month) for month in months}
    grounds = {month: input_fingerprints(read, terms[month]) for month in months}
    keys = {month: digest_of([grounds[month], terms[month]]) for month in months}
    found: dict[date, Outcome] = {m: kept for m in months if (kept := store.find(m, keys[m]))}
    if not (stale := [month for month in months if month not in found]):
        return found
    settings = watched.settings
    # Our rules hold for a month if they do for a later one. The user's own need not.
    shared = None if settings.expectations else check_all(read.inputs, settings, max(stale))
    cohorts = {*stale}.union(*(month_range(terms[m].first_cohort, m) for m in stale))
    scored = score_cohorts(read, sorted(cohorts))

    def one(month: date) -> Outcome:
        try:
            checks = shared or check_all(read.inputs, settings, month)
            return _measured(read, scored, terms[month], keys[month], grounds[month], checks)
        except InputError as error:
            if not _is_about_the_data(error):
                raise
            return error

    outcomes = mapped("Monitor a month", one, stale, MOST_AT_ONCE)
    return found | dict(zip(stale, outcomes, strict=True))


def _measured(
    read: MonthInputs,
    scored: ScoredCohorts,
    terms: MonitoringParameters,
    key: str,
    grounds: InputFingerprints,
    checks: Checks,
) -> MonthMeasurement:
    watched, month = read.watched, terms.month
    card, options = watched.run.card, watched.settings.monitoring
    excluded = scored.cohorts.excluded.get(format_month(month), {})
    baseline = watched.frozen.baseline
    figures = measure_month(card, baseline, scored.rows, terms, excluded, scored.faults)
    scope = AuditScope(
        card=card,
        month=month,
        cases=scored.cohorts.cases,
        features=scored.features,
        everyone=scored.everyone,
        events=terms.events if terms.old_cutoff is None else (),
    )
    production = entry = None
    if options.production and PRODUCTION in read.audits:
        production = audit_production(scope, read.audits[PRODUCTION], options.production)
    if options.rekeyed:
        tables = watched.run.features, read.inputs["applications"], read.inputs.histories
        entry = audit_entry(scope, read.audits[REKEYED], options.rekeyed, *tables)
    absent = {
        "production scores": ""
        if production
        else "They need a live card and [monitoring.production].",
        "data entry": "" if entry else "No re-keyed sample covers this month.",
    }
    added = {
        "faults": (*read.faults(month), *figures.faults),
        "production": production,
        "entry": entry,
        "not_assessed": figures.not_assessed | {name: why for name, why in absent.items() if why},
    }
    return MonthMeasurement(
        key=key,
        grounds=grounds,
        terms=terms,
        figures=figures.model_copy(update=added),
        checks=read.checks_on(month, checks),
        inputs=read.inputs.fingerprints,
    )
