"""`scorewright cutoff`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scorewright.cli.develop import in_words
from scorewright.cli.result import Result
from scorewright.cli.session import add_project, flows_for


def add_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("run_dir", type=Path, metavar="RUN_DIR", help="the run to start from")
    parser.add_argument(
        "--approve",
        metavar="RULE",
        help="in place of the project file's: a score; ks, profit, same_approval_rate or "
        "same_bad_rate; or a target for odds, bad_rate, approval_rate, goods or bads, as in "
        "bad_rate=0.05",
    )
    parser.add_argument("--refer", metavar="RULE", help="the same, for the lowest score referred")


def run(args: Namespace) -> Result:
    from scorewright.settings.project import load_project
    from scorewright.storage.runs import Run

    # Mistakes show before the server has started.
    load_project(args.project).settings.cutoff.overruled(args.approve, args.refer)
    parent = Run(args.run_dir)
    with flows_for(args.project) as flows:
        found = flows.cutoff(args.project.resolve(), parent.folder, args.approve, args.refer)
    return Result(found.model_dump(mode="json"), in_words(found))
