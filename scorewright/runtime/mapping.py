"""Fanning work out as mapped Prefect tasks: on the job's Dask cluster, or else on threads."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from scorewright.core.limits import shared_by, thread_count
from scorewright.runtime.imports import import_before_parallel_steps
from scorewright.runtime.redaction import restored
from scorewright.runtime.step import current_cluster, plain_task

Item = TypeVar("Item")
Result = TypeVar("Result")


def mapped(
    title: str, work: Callable[[Item], Result], items: Iterable[Item], at_once: int
) -> list[Result]:
    """Results in the items' order. `work` may call steps, and must change nothing that it shares.

    With no cluster, up to `at_once` run at a time. The first error is raised.
    """
    calls = [partial(work, item) for item in items]
    if len(calls) < 2:
        return [call() for call in calls]
    if cluster := current_cluster():
        return cluster.map(title, calls)
    from prefect.task_runners import ThreadPoolTaskRunner

    threads = min(at_once, thread_count(), len(calls))
    if threads > 1:
        import_before_parallel_steps()
    with shared_by(threads), restored(), ThreadPoolTaskRunner[Any](threads) as runner:
        futures: Iterable[Any] = runner.map(plain_task(title), {"work": calls})
        return [future.result() for future in futures]


def worker_slots() -> int:
    """How many parts keep the cluster busy. It is 0 where there is none."""
    return cluster.slots if (cluster := current_cluster()) else 0


def in_parts(title: str, work: Callable[[Item], Result], parts: Iterable[Item]) -> Iterator[Result]:
    """For a step whose parts each use all threads: on the cluster, or else here one by one."""
    return iter(mapped(title, work, parts, 1)) if worker_slots() else map(work, parts)
