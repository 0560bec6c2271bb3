"""Monitoring a range of months."""

from pathlib import Path

from scorewright.runtime.flow import flow
from scorewright.runtime.working import working_on
from scorewright.settings.project import load_project
from scorewright.tasks.monitoring.batches import (
    choose_cards,
    measure_months,
    monitor_challengers,
    record_verdicts,
)
from scorewright.tasks.monitoring.summaries import BackfillSummary
from scorewright.tasks.publish.month_folder import show_backfill


@flow("backfill")
def backfill(project: Path, start: str, end: str, run: Path | None = None) -> BackfillSummary:
    """Monitor a range of months, going on past any whose data is bad.

    Args:
        project: The project file.
        start: The first month, as YYYY-MM.
        end: The last month, as YYYY-MM.
        run: A run's folder, to monitor its card in retrospect instead of the live ones.
    """
    loaded = load_project(project)
    models, without_card = choose_cards(loaded, start, end, run)
    with working_on(loaded):
        # The stages of `monitor`: tables, contracts, cohorts, features, scores and figures.
        results = measure_months(models)
        # Nothing is stored until every month is measured, so an error above leaves no trace.
        months = record_verdicts(models, results)
        challengers = {} if run else monitor_challengers(loaded, models)
    summary = BackfillSummary.of(months | without_card, challengers, models[max(models)].trends)
    show_backfill(loaded.name, summary)
    return summary
