"""Work in blocks of rows, and on threads. NumPy and Polars release the interpreter's lock."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import OpenBLASController, ThreadpoolController

from scorewright.core.limits import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_ROWS_WORTH_THREADS = 50_000
_BLOCK_ROWS = 1 << 15


class ThreadPool(ThreadPoolExecutor):
    """A pool whose work runs within the limits of the run that submits it."""

    def submit(self, work: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return super().submit(copy_context().run, work, *args, **kwargs)


class ProcessWideLimit:
    """The thread count of a library that has one pool for the whole process.

    It is the lowest count that anyone asks for, and is put back when the last of them is done.
    """

    def __init__(self, get: Callable[[], int], resize: Callable[[int], None]) -> None:
        self._get, self._resize = get, resize
        self._lock = threading.Lock()
        self._wanted: list[int] = []
        self._before = 0

    @contextmanager
    def at_most(self, threads: int) -> Iterator[None]:
        with self._lock:
            if not self._wanted:
                self._before = self._get()
            self._wanted.append(threads)
            self._resize(min(self._wanted))
        try:
            yield
        finally:
            with self._lock:
                self._wanted.remove(threads)
                self._resize(min(self._wanted, default=self._before))


def _libraries(api: str) -> ThreadpoolController:
    return _loaded_libraries(len(sys.modules)).select(user_api=api)


@lru_cache(maxsize=1)
def _loaded_libraries(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, and finds more only after an import."""
    return ThreadpoolController()


def _resize_blas(threads: int) -> None:
    # threadpoolctl would ignore every thread but the first one that set a limit.
    OpenBLASController.clear_controlling_thread(force=True)
    _libraries("blas").limit(limits=threads)
    OpenBLASController.clear_controlling_thread()


BLAS_THREADS = ProcessWideLimit(
    lambda: min((each["num_threads"] for each in _libraries("blas").info()), default=1),
    _resize_blas,
)


@contextmanager
def single_threaded() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread. With more, a sum's last bits depend on the core count."""
    with BLAS_THREADS.at_most(1), _libraries("openmp").limit(limits=1):
        yield


def row_blocks(rows: int) -> list[slice]:
    """Runs of rows short enough for the work on one to stay in the processor's cache."""
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS)]


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], rows: int
) -> list[Result]:
    """Results in the items' order, on all our threads if `rows` repays them."""
    if rows < _ROWS_WORTH_THREADS:
        return [work(item) for item in items]
    with ThreadPool(thread_count()) as pool:
        return list(pool.map(work, items))
