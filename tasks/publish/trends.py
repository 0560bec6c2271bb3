"""Publishing all months of one series, such as the live cards', as a history and a trends page."""

from datetime import date
from pathlib import Path

import polars as pl

from scorewright.core.monitoring.history import history_rows
from scorewright.core.values.months import parse_month
from scorewright.report.monitoring.tables import TITLES
from scorewright.report.monitoring.trends import trend_sections, withdrawals_section
from scorewright.report.page import render_page
from scorewright.runtime.cache import StepStore
from scorewright.settings.project import Project
from scorewright.storage.bucket import send
from scorewright.storage.files import whole, write_text
from scorewright.storage.history import MonthlyResults
from scorewright.storage.live import Promotions
from scorewright.storage.lock import locked
from scorewright.storage.workspace import Workspace
from scorewright.tasks.monitoring.model import TRENDS

HISTORY = "history.parquet"


def publish_trends(project: Project, series: Path) -> None:
    """Rewrite the history and its page from the months' current versions, and prune old steps."""
    workspace = Workspace(root=project.workspace)
    results = MonthlyResults(workspace.monitoring / series)
    with locked(results.folder):
        published = None
        # The lock does not reach other machines, which may store a month meanwhile.
        while (current := results.all_current()) != published:
            _write(project, series.parts[0], results, _history(current))
            published = current
    StepStore(workspace.steps).prune()


def _write(project: Project, role: str, results: MonthlyResults, history: pl.DataFrame) -> None:
    with whole(results.folder / HISTORY) as draft:
        history.write_parquet(draft)
    marks = [(parse_month(e.date), e.event) for e in project.settings.monitoring.chronology]
    marks += [
        (entry.effective, "New card" if entry.action == "promote" else "Roll-back")
        for entry in Promotions(Workspace(root=project.workspace)).entries()
        if entry.role == role
    ]
    sections = trend_sections(history, marks) if history.height else []
    if withdrawn := results.withdrawals():
        rows = [(each.month, each.recorded, each.user, each.reason) for each in withdrawn]
        sections.append(withdrawals_section(rows))
    page = render_page(project.name, f"{TITLES[role]} trends", sections)
    write_text(results.folder / TRENDS, page)
    send(results.folder / HISTORY)
    send(results.folder / TRENDS)


def _history(versions: list[Path]) -> pl.DataFrame:
    if files := [folder / "figures.parquet" for folder in versions]:
        return pl.read_parquet(files, glob=False, hive_partitioning=False)
    return history_rows(date.min, "", [], None).clear()  # Every month has been withdrawn.
