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
        summary = flows.monitor(args.project.resolve(), args.month, args.run_dir)
    lines = [
        f"\nThe {summary.role} card {summary.card}\n",
        HEADER,
        *month_lines(summary),
        f"\nNot assessed: {', '.join(summary.not_assessed) or 'nothing'}.",
        f"Report: {summary.run_dir / 'report.html'}",
        f"Trends: {summary.trends}",
    ]
    return Result(summary.model_dump(mode="json"), "\n".join(lines))


def month_lines(summary: "MonthSummary") -> list[str]:
    from scorewright.report.blocks import show

    remarks = ["challenger"] * (summary.role == "challenger")
    remarks += [summary.status] * (summary.status != "new")
    line = (
        f"{show(summary.month):<9}{summary.rows:>10,}{show(summary.psi, '.3f'):>8}"
        f"{show(summary.gini, '.1%'):>8}  {summary.verdict}"
    )
    notes = summary.restatement, *(alert.message for alert in summary.alerts), *summary.warnings
    return [
        f"{line} ({', '.join(remarks)})" if remarks else line,
        *(f"    {text}" for text in notes if text),
        *(month_lines(summary.challenger) if summary.challenger else ()),
    ]


def _absolute(path: str) -> Path:
    return local_path(path).resolve()
