"""The flows as they are deployed: each tied to one project, which no parameter can change.

A project file is code, since it holds SQL, so its path comes from the process's environment.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from scorewright import flows
from scorewright.core.errors import InputError
from scorewright.core.values.months import format_month
from scorewright.deployments import PROJECT_VARIABLE
from scorewright.runtime.flow import flow
from scorewright.runtime.scheduling import month_to_run, run_name
from scorewright.settings.project import Project, load_project
from scorewright.storage.workspace import Workspace

_MONTH = r"[12]\d{3}-(0[1-9]|1[0-2])"
Month = Annotated[str, Field(pattern=f"^{_MONTH}$")]
MonthOrEmpty = Annotated[str, Field(pattern=f"^({_MONTH})?$")]
RunName = Annotated[str, Field(pattern=r"^[\w-]*$")]


def _project() -> Project:
    if not os.environ.get(PROJECT_VARIABLE):
        raise InputError(f"Set {PROJECT_VARIABLE} to the project file's path, for this worker.")
    return load_project(os.environ[PROJECT_VARIABLE])


def _month(month: str) -> str:
    return format_month(month_to_run(_project(), month))


def _run_folder(name: str) -> Path | None:
    return Workspace(root=_project().workspace).runs / name if name else None


def _named(verb: str, monthly: bool = False) -> Callable[[], str]:
    def name() -> str:
        from prefect.runtime import flow_run

        given = dict(flow_run.parameters)
        try:
            month = (given.pop("month", "") or _month("")) if monthly else ""
            forced = "forced" if given.pop("force", False) else ""
            return run_name(verb, _project().name, month, *given.values(), forced)
        except InputError:
            return verb  # The run itself reports it.

    return name


@flow("develop", flow_run_name=_named("develop"))
def develop(as_of: MonthOrEmpty = "") -> None:
    """Develop a card from the raw tables. It goes live only when it is promoted.

    Args:
        as_of: YYYY-MM. Nothing dated or known after this month is seen. Empty: all the data.
    """
    flows.develop.fn(_project().file, as_of or None)


@flow("score", flow_run_name=_named("score", monthly=True))
def score(month: MonthOrEmpty = "", force: bool = False) -> None:
    """Score one month with the card that was live in it.

    Args:
        month: YYYY-MM. Empty: the last complete month before the run's scheduled time.
        force: Score the month even if a feed looks broken.
    """
    flows.score_month.fn(_project().file, _month(month), force=force)


@flow("monitor", flow_run_name=_named("monitor", monthly=True))
def monitor(month: MonthOrEmpty = "", run: RunName = "") -> None:
    """Compare one month with the baseline of the card that was live in it.

    Args:
        month: YYYY-MM. Empty: the last complete month before the run's scheduled time.
        run: The name of a run's folder, to monitor its card instead. Empty: the live card.
    """
    flows.monitor.fn(_project().file, _month(month), _run_folder(run))


@flow("backfill", flow_run_name=_named("backfill"))
def backfill(first_month: Month, last_month: Month, run: RunName = "") -> None:
    """Monitor a range of past months. Those whose inputs are unchanged are skipped.

    Args:
        first_month: YYYY-MM.
        last_month: YYYY-MM. It is included.
        run: The name of a run's folder, to monitor its card instead. Empty: the live card.
    """
    found = flows.backfill.fn(_project().file, first_month, last_month, _run_folder(run))
    if found.failed:
        months = ", ".join(format_month(failure.month) for failure in found.failed)
        raise InputError(f"These months failed, and the others are done: {months}.")
