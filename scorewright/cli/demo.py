"""`scorewright demo`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scorewright.cli.develop import develop
from scorewright.cli.result import Result
from scorewright.synthetic.demo import DEMO_APPLICATIONS, write_demo

_PROJECTS = {"application": "project", "behaviour": "behaviour", "collection": "collection"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, default=Path("demo"), metavar="DIR", help="default: demo")
    add("--applications", type=int, default=DEMO_APPLICATIONS, help="default: %(default)s")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--kind", choices=_PROJECTS, default="application", help="the card to develop")


def run(args: Namespace) -> Result:
    project = write_demo(args.folder, args.applications, args.seed).with_stem(_PROJECTS[args.kind])
    print(f"Wrote {args.applications:,} synthetic applications and {project}", file=sys.stderr)
    return develop(project)
