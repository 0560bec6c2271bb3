"""What the commands that run flows share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from scorewright import flows
from scorewright.core.errors import InputError
from scorewright.runtime.imports import SLOW_IMPORTS
from scorewright.runtime.session import prefect_session


def add_project(parser: ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT", help="the project file")


def add_as_of(parser: ArgumentParser) -> None:
    purpose = "see nothing dated or known after this month"
    parser.add_argument("--as-of", type=month, metavar="YYYY-MM", help=purpose)


def month(text: str) -> str:
    from scorewright.core.values.months import format_month, parse_month

    try:
        return format_month(parse_month(text))
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


@contextmanager
def flows_for(project: Path) -> Iterator[ModuleType]:
    """The flows, with a server to run them on. A mistake in the project file shows before that."""
    from scorewright.settings.project import load_project

    load_project(project)
    with prefect_session(*SLOW_IMPORTS):
        yield flows
