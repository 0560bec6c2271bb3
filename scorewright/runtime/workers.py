"""What runs in a Dask cluster's processes. Importing it must not import Prefect."""

import asyncio
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import WorkerPlugin, get_worker

from scorewright.core.errors import InputError, SourceUnavailableError
from scorewright.core.limits import shared_by
from scorewright.runtime.cache import StepStore, code_fingerprint
from scorewright.runtime.imports import import_before_any_thread
from scorewright.runtime.limits import resource_limits
from scorewright.runtime.offline import stay_offline
from scorewright.runtime.session import deliver_records, require_answer
from scorewright.runtime.step import job
from scorewright.settings.compute import Compute
from scorewright.settings.places import address_of, is_remote, local_path
from scorewright.storage.bucket import fetch
from scorewright.storage.workspace import Workspace


class Offline(WorkerPlugin):
    """Also reaches workers that join later, before their first task."""

    name, idempotent = "scorewright-offline", True

    def setup(self, worker: object) -> None:
        stay_offline()
        import_before_any_thread()


@dataclass(frozen=True)
class WorkerRequirements:
    """What a worker must have in common with the flow. `probe` is a file in the workspace."""

    code: str
    workspace: str
    probe: str
    compute: Compute

    def require(self) -> Workspace:
        if code_fingerprint() != self.code:
            raise InputError(
                "It has other code or libraries than this machine. Install the same versions, and "
                "restart it."
            )
        root = local_path(self.workspace)
        if not (is_remote(root) or (root / self.probe).exists()):
            raise InputError(f"It cannot see {root}. Mount that there, or use a workspace on S3.")
        return Workspace(root=root)


@dataclass(frozen=True)
class RemoteTask:
    """One call, packed so that neither Dask nor Prefect can print what it holds."""

    requirements: WorkerRequirements
    packed: bytes = field(repr=False)

    def __call__(self) -> bytes:
        try:
            workspace = self.requirements.require()
        except InputError as error:
            # The worker cannot get at the data, which must not become a month's verdict.
            message = f"A Dask worker that joined late is unfit. {error}"
            raise SourceUnavailableError(message) from None
        compute, worker = self.requirements.compute, get_worker()
        limits = filter(None, (compute.memory_limit, worker.memory_manager.memory_limit))
        compute = compute.model_copy(update={"memory_limit": min(limits, default=None)})
        with (
            job(workspace, quiet=True) as shared,
            resource_limits(compute, workspace),
            shared_by(worker.state.nthreads),
        ):
            return pack((unpack(self.packed)(), shared.timings))


async def preflight_check(
    requirements: WorkerRequirements, prefect_settings: dict[str, Any]
) -> str:
    """Why this worker cannot take part; empty if it can."""

    def check() -> str:
        stay_offline()
        from prefect.context import SettingsContext

        try:
            requirements.require()
        except InputError as error:
            return str(error)
        try:
            with SettingsContext(**prefect_settings) as context:
                require_answer(context.settings.api.url or "")
        except InputError:
            return (
                "It cannot reach this run's Prefect server. The embedded one serves this machine "
                "only: set PREFECT_API_URL to a server that every worker can reach."
            )
        return ""

    return await asyncio.to_thread(check)  # The worker's own thread must keep its heartbeat.


async def clean_up(requirements: WorkerRequirements) -> None:
    await asyncio.to_thread(deliver_records)
    workspace = Workspace(local_path(requirements.workspace))
    await asyncio.to_thread(StepStore(workspace.steps).prune)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Path) and is_remote(value):
            return _fetched, (address_of(value),)
        return super().reducer_override(value)


def _fetched(address: str) -> Path:
    path = local_path(address)
    if path.suffix == ".parquet":
        fetch(path)
    return path


def pack(value: object) -> bytes:
    """A table on S3 travels as its address, and is fetched where it is unpacked."""
    packed = BytesIO()
    _Packer(packed).dump(value)
    return packed.getvalue()


unpack: Callable[[bytes], Any] = pickle.loads
