"""Work in blocks of rows, and on threads. NumPy and Polars release the interpreter's lock."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from scorewright.core.limits import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_ROWS_WORTH_THREADS = 50_000
_BLOCK_ROWS = 1 << 15


def row_blocks(rows: int) -> list[slice]:
    """Runs of rows short enough for the work on one to stay in the processor's cache."""
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS)]


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], rows: int
) -> list[Result]:
    """Results in the items' order, on all our threads if `rows` repays them."""
    if rows < _ROWS_WORTH_THREADS:
        return [work(item) for item in items]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, items))
