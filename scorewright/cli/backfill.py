"""`scorewright backfill`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from scorewright.cli.main import BAD_INPUT
from scorewright.cli.monitor import HEADER, add_run, month_lines
from scorewright.cli.result import Result
from scorewright.cli.session import add_project, flows_for, month

if TYPE_CHECKING:
    from scorewright.tasks.monitoring.summaries import BackfillSummary


def add_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    for option, name in (("--from", "start"), ("--to", "end")):
        parser.add_argument(option, dest=name, type=month, required=True, metavar="YYYY-MM")
    add_run(parser)


def run(args: Namespace) -> Result:
    with flows_for(args.project) as flows:
        summary = flows.backfill(args.project.resolve(), args.start, args.end, args.run_dir)
    return Result(
        summary.model_dump(mode="json"), in_words(summary), BAD_INPUT if summary.failed else 0
    )


def in_words(summary: "BackfillSummary") -> str:
    lines = {each.month: month_lines(each) for each in summary.months}
    lines |= {each.month: [f"{each.month:%Y-%m}  FAILED: {each.error}"] for each in summary.failed}
    listed = (line for month in sorted(lines) for line in lines[month])
    return "\n".join(["", HEADER, *listed, f"\nTrends: {summary.trends}"])
