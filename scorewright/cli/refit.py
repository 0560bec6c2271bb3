"""`scorewright refit`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from scorewright.cli.develop import in_words
from scorewright.cli.result import Result
from scorewright.cli.session import add_as_of, add_project, flows_for
from scorewright.settings.places import local_path

if TYPE_CHECKING:
    from scorewright.tasks.publish.summaries import DevelopmentSummary


def add_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("run_dir", type=Path, metavar="RUN_DIR", help="the parent run's folder")
    add_as_of(parser)
    purpose = "use the latest N matured months (default: up to 12 that are new to the parent)"
    parser.add_argument("--months", type=int, metavar="N", help=purpose)


def run(args: Namespace) -> Result:
    with flows_for(args.project) as flows:
        found = flows.refit(
            args.project.resolve(), local_path(args.run_dir).resolve(), args.as_of, args.months
        )
    return against_parent(found)


def against_parent(found: "DevelopmentSummary") -> Result:
    from scorewright.core.evaluation.samples import SAMPLE_NAMES
    from scorewright.report.blocks import show

    summary = found.model_dump(mode="json")
    lines = [
        f"{SAMPLE_NAMES[name]}, parent to new: Gini {show(each['parent']['gini'], '.1%')} to "
        f"{show(each['new']['gini'], '.1%')}; mean PD {each['parent']['mean_pd']:.2%} to "
        f"{each['new']['mean_pd']:.2%}, for a bad rate of {each['bad_rate']:.2%}."
        for name, each in summary["against_parent"].items()
    ]
    return Result(summary, "\n".join(["", *lines, in_words(found)]))
