"""The stages of `monitor` for many months and cards: a backfill's, or the challengers'."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

from scorewright.core.errors import InputError
from scorewright.core.values.months import month_range, parse_month
from scorewright.runtime.mapping import mapped
from scorewright.runtime.scheduling import ended_month
from scorewright.settings.project import Project
from scorewright.tasks.inputs.tables import check_contracts
from scorewright.tasks.monitoring.inputs import MonthInputs, read_months
from scorewright.tasks.monitoring.measuring import measure_figures
from scorewright.tasks.monitoring.model import MonitoredModel, choose_card, promoted
from scorewright.tasks.monitoring.results import MonthResult, reusable_figures
from scorewright.tasks.monitoring.scoring import (
    build_cohort_features,
    score_cohorts,
    select_cohorts,
)
from scorewright.tasks.monitoring.summaries import SummariesByMonth
from scorewright.tasks.monitoring.verdict import data_error, record_verdict
from scorewright.tasks.publish.month_folder import send_alerts
from scorewright.tasks.publish.trends import publish_trends

MOST_MONTHS, MOST_AT_ONCE = 240, 8
ModelsByMonth = Mapping[date, MonitoredModel]


def choose_cards(
    project: Project, start: str, end: str, run: Path | None
) -> tuple[ModelsByMonth, dict[date, InputError]]:
    """The card for each month of a range, and the error of each month that has none."""
    months = month_range(parse_month(start), ended_month(project, end))
    if not 0 < len(months) <= MOST_MONTHS:
        raise InputError(
            f"A backfill runs forwards over 1 to {MOST_MONTHS} months, not {start} to {end}."
        )
    models, errors = {}, {}
    for month in months:
        try:
            models[month] = choose_card(project, month, run)
        except InputError as error:
            errors[month] = error
    if not models:
        raise errors[months[0]]
    return models, errors


def measure_months(models: ModelsByMonth) -> dict[date, MonthResult]:
    """Each month's figures, as if it had been run alone. One card's months share their steps."""
    results: dict[date, MonthResult] = {}
    for model in dict.fromkeys(models.values()):
        results |= _measure_batch(model, [month for month in models if models[month] == model])
    return results


def record_verdicts(models: ModelsByMonth, results: Mapping[date, MonthResult]) -> SummariesByMonth:
    """Publish the verdicts in month order, as each depends on the one before, and the trends."""
    summaries: SummariesByMonth = {}
    for month, result in sorted(results.items()):
        summary = record_verdict(models[month], month, result)
        send_alerts(models[month], summary)
        summaries[month] = result if isinstance(result, InputError) else summary
    for model in {model.series: model for model in models.values()}.values():
        publish_trends(model.source, model.series)
    return summaries


def monitor_challengers(project: Project, live: ModelsByMonth) -> SummariesByMonth:
    """Monitor the months that had a challenger. Errors are returned, so the live card goes on."""
    models = {}
    errors: SummariesByMonth = {}
    for month, model in live.items():
        try:
            if (found := promoted(project, month, "challenger")) and found.folder != model.folder:
                models[month] = found
        except InputError as error:
            errors[month] = error
    try:
        return errors | record_verdicts(models, measure_months(models))
    except InputError as error:
        return errors | dict.fromkeys(models, error)


def _measure_batch(model: MonitoredModel, months: Sequence[date]) -> dict[date, MonthResult]:
    """Bad data splits the batch in halves, until it fails only the months that it is in."""
    try:
        inputs, first = read_months(model, months), months[0]
        # A later month can change a type or a spelling in the rows that the first one sees.
        if len(months) == 1 or read_months(model, [first]).as_of(first) == inputs.as_of(first):
            return _measure_together(inputs, months)
    except InputError as error:
        failure = data_error(model, error)
        if len(months) == 1:
            return {months[0]: failure}
    middle = len(months) // 2
    return _measure_batch(model, months[:middle]) | _measure_batch(model, months[middle:])


def _measure_together(inputs: MonthInputs, months: Sequence[date]) -> dict[date, MonthResult]:
    reused: dict[date, MonthResult] = {
        month: stored for month in months if (stored := reusable_figures(inputs, month))
    }
    if not (stale := [month for month in months if month not in reused]):
        return reused
    settings = inputs.model.settings
    # Our contracts hold for a month if they do for a later one. The user's own need not.
    shared = None if settings.expectations else check_contracts(inputs.tables, settings, max(stale))
    cohorts = select_cohorts(inputs, stale)
    scored = score_cohorts(inputs, cohorts, build_cohort_features(inputs, cohorts))

    def measure(month: date) -> MonthResult:
        try:
            checks = shared or check_contracts(inputs.tables, settings, month)
            return measure_figures(inputs, month, checks, scored)
        except InputError as error:
            return data_error(inputs.model, error)

    results = mapped("Monitor a month", measure, stale, MOST_AT_ONCE)
    return reused | dict(zip(stale, results, strict=True))
