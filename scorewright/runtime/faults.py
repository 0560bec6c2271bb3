"""Faults of the machine: clearing up after a killed run, and reporting a full disk."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scorewright.runtime.cache import StepStore
from scorewright.storage.bucket import require_bucket
from scorewright.storage.drafts import DRAFTS, remove_if_abandoned
from scorewright.storage.files import prune
from scorewright.storage.lock import file_lock
from scorewright.storage.workspace import Workspace

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def in_use(workspace: Workspace) -> Iterator[None]:
    """Mark the workspace as in use. If it was idle, first delete what killed runs left behind."""
    require_bucket(workspace.root)
    prune(workspace.breaches)  # At the start, since a run that breaks a contract has no end.
    lock = workspace.root / ".in-use"
    with suppress(BlockingIOError), file_lock(lock, wait=False):
        _sweep(workspace)
    with file_lock(lock, shared=True):
        yield


def _sweep(workspace: Workspace) -> None:
    StepStore(workspace.steps).drop_unfinished()
    for folder in workspace.folders:
        for draft in list(folder.rglob(DRAFTS)):
            remove_if_abandoned(draft)


@contextmanager
def room_reported(workspace: Workspace) -> Iterator[None]:
    """Each library has its own error for a full disk, and some callers take it for bad input."""
    try:
        yield
    except Exception as error:
        if not (code := lack_of_room(error)):
            raise
        advice = (
            f"{os.strerror(code)}. Make room for {workspace.root} and temporary files, and run "
            "again: finished steps are kept"
        )
        raise OSError(code, advice) from error


def lack_of_room(error: BaseException | None) -> int | None:
    if error is None:
        return None
    named = (code for code in _NO_ROOM if os.strerror(code) in str(error))
    return next(named, None) or lack_of_room(error.__cause__ or error.__context__)
