"""Monitoring one month, or a range of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from scorewright.core.errors import InputError
from scorewright.core.monitoring.months import month_range
from scorewright.core.values.months import parse_month
from scorewright.report.blocks import Section
from scorewright.report.monitoring.trends import backfill_section
from scorewright.runtime.cache import StepStore
from scorewright.runtime.flow import flow
from scorewright.runtime.scheduling import ended_month, month_to_run
from scorewright.runtime.working import working_on
from scorewright.settings.project import Project, load_project
from scorewright.storage.workspace import Workspace
from scorewright.tasks.monitoring.history import gather
from scorewright.tasks.monitoring.measuring import Outcome, measure_months
from scorewright.tasks.monitoring.model import MonitoredModel, card_for, promoted
from scorewright.tasks.monitoring.results import MonthStore
from scorewright.tasks.monitoring.summaries import Backfill, Failure, MonthSummary
from scorewright.tasks.publish.prefect_ui import emit_alert, show_run

MOST_MONTHS = 240


@flow("monitor")
def monitor(project: Path, month: str | None = None, run: Path | None = None) -> MonthSummary:
    """Compare one month with the baseline of the card that was live in it.

    Args:
        project: The project file.
        month: As YYYY-MM. By default, the last complete month before the run was due.
        run: A run's folder, to monitor its card in retrospect instead.
    """
    loaded = load_project(project)
    due = month_to_run(loaded, month)
    done = _monitor(loaded, [due], run)
    if due in done.errors:
        raise done.errors[due]
    summary = done.months[due]
    sections = done.sections(due)
    show_run(f"{loaded.name} monitor", summary.run_dir / "report.html", sections)
    return summary


@flow("backfill")
def backfill(project: Path, start: str, end: str, run: Path | None = None) -> Backfill:
    """Monitor a range of months, going on past any whose data is bad.

    Args:
        project: The project file.
        start: The first month, as YYYY-MM.
        end: The last month, as YYYY-MM.
        run: A run's folder, to monitor its card in retrospect instead of the live ones.
    """
    loaded = load_project(project)
    months = month_range(parse_month(start), ended_month(loaded, end))
    if not 0 < len(months) <= MOST_MONTHS:
        raise InputError(
            f"A backfill runs forwards over 1 to {MOST_MONTHS} months, not {start} to {end}."
        )
    done = _monitor(loaded, months, run)
    if not done.stores:
        raise done.errors[months[0]]
    errors = {month: str(done.errors[month]) for month in sorted(done.errors)}
    trends = done.stores[max(done.stores)].trends
    rows = [(m.month, m.status, m.verdict, m.rows, m.psi, m.gini) for m in done.months.values()]
    show_run(f"{loaded.name} backfill", trends, [backfill_section(rows, errors)])
    failed = [Failure(month=month, error=error) for month, error in errors.items()]
    return Backfill(months=tuple(done.months.values()), failed=failed, trends=trends)


@dataclass
class _Done:
    months: dict[date, MonthSummary] = field(default_factory=dict)
    errors: dict[date, InputError] = field(default_factory=dict)
    stores: dict[date, MonthStore] = field(default_factory=dict)
    outcomes: dict[date, Outcome] = field(default_factory=dict)

    def sections(self, month: date) -> list[Section]:
        outcome = self.outcomes[month]
        assert not isinstance(outcome, InputError)
        return self.stores[month].sections(self.months[month], outcome)


def _monitor(project: Project, months: Sequence[date], run: Path | None) -> _Done:
    cards, challengers, refused = {}, {}, {}
    for month in months:
        try:
            cards[month] = card_for(project, month, run, outcomes=True)
            rival = None if run else promoted(project, month, "challenger", outcomes=True)
            if rival and rival.folder != cards[month].folder:
                challengers[month] = rival
        except InputError as error:
            refused[month] = error
    with working_on(project):
        done = _series(cards)
        try:
            rivals = _series(challengers)
        except InputError as error:
            rivals = _Done(errors=dict.fromkeys(challengers, error))
    StepStore(Workspace(root=project.workspace).steps).prune()
    for month, summary in done.months.items():
        # A challenger's trouble must not cost the live card its month.
        trouble = rivals.errors.get(month) or refused.pop(month, None)
        warnings = (f"The challenger was not monitored: {trouble}",) if trouble else ()
        beside = {"challenger": rivals.months.get(month), "warnings": warnings}
        done.months[month] = summary.model_copy(update=beside)
    done.errors = refused | done.errors
    return done


def _series(cards: dict[date, MonitoredModel]) -> _Done:
    """Figures for each card's months at once, then verdicts in month order.

    Nothing is stored until every month is measured, so an error on the way leaves no trace.
    """
    done = _Done()
    for watched in dict.fromkeys(cards.values()):
        months = [month for month, card in cards.items() if card == watched]
        done.stores |= dict.fromkeys(months, MonthStore(watched))
        done.outcomes |= measure_months(watched, months)
    for month, outcome in sorted(done.outcomes.items()):
        summary = done.stores[month].record(month, outcome)
        if isinstance(outcome, InputError):
            done.errors[month] = outcome
        else:
            done.months[month] = summary
        if summary.role == "live" and summary.status != "unchanged":
            messages, name = [alert.message for alert in summary.alerts], cards[month].source.name
            emit_alert(name, month, summary.verdict, messages, summary.run_dir / "report.html")
    for watched in {card.series: card for card in cards.values()}.values():
        gather(watched.source, watched.series)
    return done
