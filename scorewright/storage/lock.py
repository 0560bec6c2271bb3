"""File locks, which hold between threads and between processes.

The system frees a lock when its file is closed, even if the holder is killed.
"""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any


def acquire(file: IO[Any], shared: bool = False, wait: bool = True) -> None:
    """Lock an open file. Without `wait`, a lock that another holds raises BlockingIOError."""
    fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))


@contextmanager
def file_lock(path: Path, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Hold the lock of `path`, which is made if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        acquire(file, shared, wait)
        yield


def locked(folder: Path) -> AbstractContextManager[None]:
    """Wait for the lock that every writer of the folder takes."""
    return file_lock(folder / ".lock")
