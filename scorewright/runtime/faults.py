"""What a run owes to the faults of a machine: clearing up after a kill, and naming a full disk."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from scorewright.runtime.cache import StepStore
from scorewright.storage.bucket import require_bucket
from scorewright.storage.drafts import DRAFTS, remove_if_abandoned
from scorewright.storage.files import prune
from scorewright.storage.workspace import Workspace

WAIT_SECONDS = 600
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def in_use(workspace: Workspace) -> Iterator[None]:
    """Whoever finds the workspace idle first deletes what killed runs left half-made.

    Each user holds a shared lock, which dies with its process. SQLite's works on every system.
    """
    require_bucket(workspace.root)
    workspace.root.mkdir(parents=True, exist_ok=True)
    prune(workspace.breaches)  # At the start, since a run that breaks a contract has no end.
    path = workspace.root / ".in-use"
    if not path.exists():
        path.touch()  # SQLite would not say why it cannot.
    with closing(sqlite3.connect(path, timeout=0)) as lock:
        try:
            lock.execute("pragma journal_mode = memory")
            lock.execute("begin exclusive")
        except sqlite3.OperationalError:
            pass
        else:
            _sweep(workspace)
            lock.rollback()
        lock.execute(f"pragma busy_timeout = {WAIT_SECONDS * 1000}")
        lock.execute("begin")
        lock.execute("select count(*) from sqlite_master")
        yield


def _sweep(workspace: Workspace) -> None:
    StepStore(workspace.steps).drop_unfinished()
    # Not the root itself, which may hold the user's own files or another workspace.
    monthly = workspace.promotions, workspace.monitoring, workspace.scores
    for folder in (workspace.runs, workspace.steps, workspace.spill, workspace.breaches, *monthly):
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
