"""The hidden name that a file has while it is written, and clearing up after a killed writer.

A writer holds the lock of a file beside its draft. The system frees that however the writer ends.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from scorewright.storage.lock import acquire

DRAFT = ".draft-"
DRAFTS = f"{DRAFT}*"
_DIGITS = 12
# Outside a workspace, a file that merely starts like a draft may be the user's own.
_OURS = f"{DRAFT}{'[0-9a-f]' * _DIGITS}*"


@contextmanager
def draft_for(path: Path) -> Iterator[Path]:
    """A free name beside `path`, with its extensions. What is left under it is deleted."""
    for earlier in list(path.parent.glob(_OURS)):
        remove_if_abandoned(earlier)
    with _held_name(path.parent) as name:
        draft = path.with_name(name + "".join(path.suffixes))
        try:
            yield draft
        finally:
            remove(draft)


def remove_if_abandoned(draft: Path) -> None:
    """Leaves a living writer's draft, and one that is not this user's to delete."""
    with suppress(OSError):
        try:
            lock = _lock_of(draft).open("r+b")
        except FileNotFoundError:
            remove(draft)
            return
        with lock:
            acquire(lock, wait=False)
            remove(draft)


def remove(path: Path) -> None:
    """A file or a folder, if it is there."""
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


@contextmanager
def _held_name(folder: Path) -> Iterator[str]:
    while True:
        name = f"{DRAFT}{uuid4().hex[:_DIGITS]}"
        file = _lock_of(folder / name)
        try:
            with os.fdopen(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600), "wb") as lock:
                # On a disk that has no locks, nobody can find the draft abandoned either.
                with suppress(OSError):
                    acquire(lock)
                if file.exists():  # Until it was locked, another writer could clear it away.
                    yield name
                    return
        finally:
            file.unlink(missing_ok=True)


def _lock_of(draft: Path) -> Path:
    return draft.with_name(f"{draft.name[: len(DRAFT) + _DIGITS]}-lock")
