"""Holding this process's libraries to the project's `threads` and `memory_limit`."""

from collections.abc import Callable
from contextlib import ExitStack

from scorewright.core.limits import LIMITS
from scorewright.settings.compute import Compute
from scorewright.sql.database import Database
from scorewright.storage.workspace import Workspace


def apply_limits(compute: Compute, workspace: Workspace) -> Callable[[], None]:
    """Gives what lifts the limits again. Polars keeps the pool that it was imported with."""
    undo = ExitStack()
    undo.callback(setattr, Database, "spill_folder", None)
    undo.callback(vars(LIMITS).update, threads=None, memory=None)
    Database.spill_folder = workspace.spill
    LIMITS.threads, LIMITS.memory = compute.threads, compute.memory_limit
    if compute.threads:
        import pyarrow as pa
        from threadpoolctl import threadpool_limits

        undo.callback(pa.set_cpu_count, pa.cpu_count())
        pa.set_cpu_count(compute.threads)
        undo.enter_context(threadpool_limits(compute.threads))
    return undo.close
