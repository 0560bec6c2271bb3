"""`scorewright recalibrate`."""

from argparse import ArgumentParser, Namespace

from scorewright.cli import refit
from scorewright.cli.result import Result
from scorewright.cli.session import flows_for
from scorewright.settings.places import local_path


def add_arguments(parser: ArgumentParser) -> None:
    refit.add_arguments(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--bad-rate", type=float, metavar="SHARE", help="set the level to this long-run bad rate")
    add("--level-only", action="store_true", help="keep the points that double the odds")


def run(args: Namespace) -> Result:
    paths = args.project.resolve(), local_path(args.run_dir).resolve()
    with flows_for(args.project) as flows:
        found = flows.recalibrate(*paths, args.as_of, args.months, args.bad_rate, args.level_only)
    return refit.against_parent(found)
