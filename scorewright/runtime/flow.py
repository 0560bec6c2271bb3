"""What turns a function into one of our flows: a Prefect flow with safe defaults."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from scorewright.runtime.imports import import_before_any_thread
from scorewright.runtime.offline import stay_offline
from scorewright.runtime.redaction import redacted, restored
from scorewright.runtime.scheduling import run_name
from scorewright.runtime.session import connected
from scorewright.runtime.step import progress

stay_offline()  # Importing Prefect can already send an event.
import_before_any_thread()

from prefect import Flow, get_run_logger  # noqa: E402
from prefect.context import FlowRunContext  # noqa: E402
from prefect.runtime import flow_run  # noqa: E402

Inputs = ParamSpec("Inputs")
Result = TypeVar("Result")


class SafeFlow(Flow[Inputs, Result]):
    """When called, it finds or starts a server, and raises errors in full to its caller alone."""

    def __call__(self, *args: Inputs.args, **kwargs: Inputs.kwargs) -> Result:  # type: ignore[override]
        with connected(), restored():
            return super().__call__(*args, **kwargs)


def flow(
    name: str, **options: Any
) -> Callable[[Callable[Inputs, Result]], SafeFlow[Inputs, Result]]:
    """Use in place of `prefect.flow`, whose `options` it takes."""

    def define(work: Callable[Inputs, Result]) -> SafeFlow[Inputs, Result]:
        @wraps(work)
        def run(*args: Inputs.args, **kwargs: Inputs.kwargs) -> Result:
            with redacted():
                return work(*args, **kwargs)

        def by_parameters() -> str:
            return run_name(name, *flow_run.parameters.values())

        named: dict[str, Any] = {"flow_run_name": by_parameters} | options
        return SafeFlow(run, name=name, persist_result=False, log_prints=False, **named)

    return define


class _ToRunLogs(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if FlowRunContext.get():
            get_run_logger().log(record.levelno, record.getMessage())


progress.setLevel(logging.INFO)
progress.propagate = False  # The run's logger prints each line already.
progress.addHandler(_ToRunLogs())
