"""The threads and memory that this process may use. No result may depend on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import polars as pl


@dataclass
class ResourceLimits:
    threads: int | None = None
    memory: int | None = None


LIMITS = ResourceLimits()
_SHARERS: ContextVar[int] = ContextVar("sharers", default=1)


def thread_count() -> int:
    return LIMITS.threads or pl.thread_pool_size()


def memory_share() -> int | None:
    """The bytes for the work in hand. The other half is for what the process holds meanwhile."""
    return LIMITS.memory and LIMITS.memory // (2 * _SHARERS.get())


@contextmanager
def shared_by(count: int) -> Iterator[None]:
    """Around work of which `count` pieces run at once."""
    token = _SHARERS.set(_SHARERS.get() * count)
    try:
        yield
    finally:
        _SHARERS.reset(token)


def runs_within(count: int, bytes_each: int, at_least: int = 1) -> list[slice]:
    """`count` rows or columns in even runs that each fit the memory share. Never none."""
    share = memory_share()
    longest = max(share // max(bytes_each, 1), 1) if share else max(count, 1)
    runs = max(min(max(-(-count // longest), at_least), count), 1)
    return [slice(count * n // runs, count * (n + 1) // runs) for n in range(runs)]
