"""`scorewright demo`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scorewright.cli import backfill, develop
from scorewright.cli.result import Result
from scorewright.cli.session import flows_for
from scorewright.core.values.months import add_months, format_month
from scorewright.synthetic.demo import DEMO_APPLICATIONS, write_demo
from scorewright.synthetic.plan import PortfolioPlan

_PROJECTS = {"application": "project", "behaviour": "behaviour", "collection": "collection"}
LIVE_MONTHS = 9


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, default=Path("demo"), metavar="DIR", help="default: demo")
    add("--applications", type=int, default=DEMO_APPLICATIONS, help="default: %(default)s")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--kind", choices=_PROJECTS, default="application", help="the card to develop")


def run(args: Namespace) -> Result:
    """Develop a card as of some months ago, promote it, and monitor the months since."""
    project = write_demo(args.folder, args.applications, args.seed).with_stem(_PROJECTS[args.kind])
    print(f"Wrote {args.applications:,} synthetic applications and {project}", file=sys.stderr)
    as_of, first, last = (
        format_month(add_months(PortfolioPlan.last_month, -back))
        for back in (LIVE_MONTHS, LIVE_MONTHS - 1, 0)
    )
    with flows_for(project) as flows:
        from scorewright.tasks.monitoring.promotion import promote

        developed = flows.develop(project.resolve(), as_of)
        entry = promote(project, developed.run_dir, first, force="The demo monitors any card.")
        monitored = flows.backfill(project.resolve(), first, last)
    lines = [develop.in_words(developed), f"\n{entry.in_words()}", backfill.in_words(monitored)]
    lines += [f"Latest month: {each.run_dir / 'report.html'}" for each in monitored.months[-1:]]
    return Result(
        developed.model_dump(mode="json") | monitored.model_dump(mode="json"), "\n".join(lines)
    )
