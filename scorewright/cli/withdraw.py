"""`scorewright withdraw`."""

from argparse import ArgumentParser, Namespace

from scorewright.cli.result import Result
from scorewright.cli.session import add_project, month
from scorewright.core.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    add = parser.add_argument
    add("--month", type=month, metavar="YYYY-MM", help="the month that was stored in error")
    add("--reason", metavar="TEXT", help="why, for the record")
    add("--challenger", action="store_true", help="withdraw only the challenger's result")
    add("--run", dest="run_dir", metavar="RUN_DIR", help="withdraw its retrospective result")
    add("--scores", action="store_true", help="withdraw the month's scores, not its monitoring")
    add("--history", action="store_true", help="only list what was withdrawn")


def run(args: Namespace) -> Result:
    from scorewright.tasks.monitoring.withdrawal import withdraw, withdrawals

    if args.history and not args.month:
        records = withdrawals(args.project)
    elif args.month and args.reason and not args.history:
        which = args.run_dir, args.challenger, args.scores
        records = withdraw(args.project, args.month, args.reason, *which)
    else:
        raise InputError("Give --month and --reason, or else --history.")
    summary = {"withdrawals": [record.model_dump(mode="json") for record in records]}
    return Result(summary, "\n".join(r.in_words() for r in records) or "Nothing was withdrawn.")
