"""Sizing the thread pools that libraries make when they are imported. Imports none of them."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path

MOST_THREADS = 1024
_VARIABLES = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def thread_number(text: str) -> int:
    if not 1 <= int(text) <= MOST_THREADS:
        raise ValueError(text)
    return int(text)


def size_pools(threads: int) -> None:
    """For this process and its children."""
    os.environ.update(dict.fromkeys(_VARIABLES, str(threads)))


def size_pools_for(project: Path) -> None:
    """A faulty file is passed over, since loading the project explains it."""
    with suppress(OSError, ValueError):
        threads = tomllib.loads(project.read_text(encoding="utf-8-sig")).get("threads")
        if type(threads) is int and 1 <= threads <= MOST_THREADS:
            size_pools(threads)
