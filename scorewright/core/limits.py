"""The threads and memory that the current run may use. No result may depend on them.

They are kept in a context variable, so two runs in one process each see their own.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

import polars as pl

_LIMITS: ContextVar[tuple[int | None, int | None]] = ContextVar("limits", default=(None, None))


@contextmanager
def limited_to(threads: int | None = None, memory: int | None = None) -> Iterator[None]:
    """`memory` is in bytes. None sets no limit."""
    token = _LIMITS.set((threads, memory))
    try:
        yield
    finally:
        _LIMITS.reset(token)


def shared_by(count: int) -> AbstractContextManager[None]:
    """Divide the memory between `count` pieces of work that run at once."""
    threads, memory = _LIMITS.get()
    return limited_to(threads, memory and memory // count)


def thread_count() -> int:
    threads, _ = _LIMITS.get()
    return threads or pl.thread_pool_size()


def memory_share() -> int | None:
    """The bytes for the work in hand. The other half is for what the process holds meanwhile."""
    _, memory = _LIMITS.get()
    return memory and memory // 2


def runs_within(count: int, bytes_each: int, at_least: int = 1) -> list[slice]:
    """`count` rows or columns in even runs that each fit the memory share. Never none."""
    share = memory_share()
    longest = max(share // max(bytes_each, 1), 1) if share else max(count, 1)
    runs = max(min(max(-(-count // longest), at_least), count), 1)
    return [slice(count * n // runs, count * (n + 1) // runs) for n in range(runs)]
