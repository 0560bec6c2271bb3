"""Gathering the months of one series, such as the live cards', into a history and its page."""

from datetime import date
from pathlib import Path

import polars as pl

from scorewright.core.monitoring.history import history_rows
from scorewright.core.values.months import parse_month
from scorewright.report.monitoring.trends import trend_sections, withdrawals_section
from scorewright.report.page import render_page
from scorewright.settings.project import Project
from scorewright.storage.bucket import send
from scorewright.storage.files import whole, write_text
from scorewright.storage.history import MonthlyResults
from scorewright.storage.live import Promotions
from scorewright.storage.lock import locked
from scorewright.storage.workspace import Workspace

HISTORY, TRENDS = "history.parquet", "trends.html"
TITLES = {
    "live": "Monitoring",
    "challenger": "Challenger monitoring",
    "retrospective": "Retrospective monitoring",
}


def gather(project: Project, series: Path) -> None:
    """Write the history and its page anew, from each month's current version."""
    results = MonthlyResults(Workspace(root=project.workspace).monitoring / series)
    with locked(results.folder):
        gathered = None
        # The lock does not reach other machines, which may store a month meanwhile.
        while (current := results.all_current()) != gathered:
            _write(project, series.parts[0], results, _history(current))
            gathered = current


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
