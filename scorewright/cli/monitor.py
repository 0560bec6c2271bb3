"""`scorewright monitor`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from scorewright.cli.result import Result
from scorewright.cli.session import add_project, flows_for, month
from scorewright.settings.places import local_path

if TYPE_CHECKING:
    from scorewright.tasks.monitoring.summaries import MonthSummary

HEADER = f"{'Month':<9}{'Scored':>10}{'PSI':>8}{'Gini':>8}  Verdict"


def add_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("--month", type=month, required=True, metavar="YYYY-MM")
    add_run(parser)


def add_run(parser: ArgumentParser) -> None:
    purpose = "use this run's card, in retrospect, in place of the live one"
    parser.add_argument("--run", dest="run_dir", type=_absolute, metavar="RUN_DIR", help=purpose)


def run(args: Namespace) -> Result:
    with flows_for(args.project) as flows:
        found = flows.monitor(args.project.resolve(), args.month, args.run_dir)
    lines = [
        f"\nThe {found.role} card {found.card}\n",
        HEADER,
        *month_lines(found),
        f"\nNot assessed: {', '.join(found.not_assessed) or 'nothing'}.",
        f"Report: {found.run_dir / 'report.html'}",
        f"Trends: {found.trends}",
    ]
    return Result(found.model_dump(mode="json"), "\n".join(lines))


def month_lines(found: "MonthSummary") -> list[str]:
    from scorewright.report.blocks import show

    status = f"restated for a change in {' and '.join(found.changed)}"
    remarks = ["challenger"] * (found.role == "challenger")
    remarks += {"new": [], "unchanged": ["unchanged"], "restated": [status]}[found.status]
    line = (
        f"{show(found.month):<9}{found.rows:>10,}{show(found.psi, '.3f'):>8}"
        f"{show(found.gini, '.1%'):>8}  {found.verdict}"
    )
    return [
        f"{line} ({', '.join(remarks)})" if remarks else line,
        *(f"    {text}" for text in (*(alert.message for alert in found.alerts), *found.warnings)),
        *(month_lines(found.challenger) if found.challenger else ()),
    ]


def _absolute(path: str) -> Path:
    return local_path(path).resolve()
