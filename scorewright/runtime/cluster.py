"""Spreading a flow's mapped tasks over a Dask cluster, through prefect-dask."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar, cast
from uuid import UUID

from distributed import KilledWorker
from distributed.client import ClosedClientError
from prefect.context import get_settings_context
from prefect_dask.task_runners import DaskTaskRunner

from scorewright.core.errors import InputError
from scorewright.runtime.cache import code_fingerprint
from scorewright.runtime.offline import stay_offline
from scorewright.runtime.step import current_job, task_arguments
from scorewright.runtime.workers import (
    Offline,
    RemoteTask,
    WorkerRequirements,
    clean_up,
    pack,
    preflight_check,
    unpack,
)
from scorewright.settings.compute import Compute
from scorewright.settings.places import address_of
from scorewright.storage.drafts import DRAFT
from scorewright.storage.workspace import Workspace

Result = TypeVar("Result")

CONNECT_SECONDS, WORKER_SECONDS = 10, 60


class DaskCluster:
    def __init__(self, runner: Any, requirements: WorkerRequirements) -> None:
        self._runner, self._requirements = runner, requirements
        self.slots: int = sum(runner.client.nthreads().values())

    def submit(
        self, task: Any, work: Callable[[], Result], upstream: set[UUID]
    ) -> tuple[UUID, Callable[[], Result]]:
        """Dask gives a dead worker's tasks to the others, and their finished steps are reused."""
        remote = RemoteTask(self._requirements, pack(work))
        with _losses_explained(task.name):
            future = self._runner.submit(task, **task_arguments(remote, upstream))

        def wait() -> Result:
            with _losses_explained(task.name):
                result, timings = unpack(future.result().value)
            for timing in timings:
                current_job().note(timing)
            return cast("Result", result)

        return future.task_run_id, wait


@contextmanager
def _losses_explained(title: str) -> Iterator[None]:
    try:
        yield
    except KilledWorker:
        raise OSError(
            f"Several Dask workers died on one task of '{title}'. They may lack memory: set "
            "memory_limit below theirs."
        ) from None
    except (CancelledError, ClosedClientError):
        raise ConnectionError(
            "The Dask scheduler was lost. Run again: finished steps are kept."
        ) from None


@contextmanager
def dask_cluster(compute: Compute, workspace: Workspace) -> Iterator[DaskCluster]:
    """Inside a flow. Refuses a cluster on which the results could differ, or be lost."""
    address = compute.dask_scheduler
    with ExitStack() as stack:
        runner = DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_SECONDS})
        client = _connect(stack.enter_context(runner))
        workspace.spill.mkdir(parents=True, exist_ok=True)
        probe = stack.enter_context(NamedTemporaryFile(prefix=DRAFT, dir=workspace.spill))
        within = str(Path(probe.name).relative_to(workspace.root))
        requirements = WorkerRequirements(
            code_fingerprint(), address_of(workspace.root), within, compute
        )
        _check_workers(client, requirements)
        try:
            yield DaskCluster(runner, requirements)
        finally:
            if client.status == "running":  # The embedded server stops as soon as the flow ends.
                with suppress(OSError):
                    client.run(clean_up, requirements, on_error="ignore")


def _connect(runner: DaskTaskRunner) -> Any:
    try:
        client = runner.client
    except (OSError, ValueError):
        raise InputError(
            f"The Dask scheduler at {runner.address} cannot be reached. Start it, or mend or "
            "remove dask_scheduler."
        ) from None
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(f"The Dask scheduler at {runner.address} has no workers.") from None
    return client


def _check_workers(client: Any, requirements: WorkerRequirements) -> None:
    try:
        client.run_on_scheduler(stay_offline)  # It unpacks each task, and so imports Prefect.
        client.register_plugin(Offline())
        settings = get_settings_context().serialize()
        problems = client.run(preflight_check, requirements, settings, on_error="return")
    except (ImportError, AttributeError):
        raise InputError(
            "The Dask scheduler and each worker need this version of scorewright[dask]."
        ) from None
    for worker, found in sorted(problems.items()):
        if found and not isinstance(found, OSError):  # One that has just died gets no work.
            raise InputError(f"The Dask worker at {worker} cannot be used. {found}")
