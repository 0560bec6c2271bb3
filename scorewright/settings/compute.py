"""What a run may use: top-level settings that change no result."""

from typing import Annotated

from pydantic import ByteSize, Field, field_validator

from scorewright.core.value import Value
from scorewright.settings.pools import MOST_THREADS

LEAST_MEMORY = 256_000_000


class Compute(Value):
    """The limits hold for each process: the flow's own, and each Dask worker."""

    memory_limit: ByteSize | None = None
    threads: Annotated[int, Field(ge=1, le=MOST_THREADS, strict=True)] | None = None
    dask_scheduler: str | None = None

    @field_validator("memory_limit")
    @classmethod
    def _is_enough(cls, limit: ByteSize | None) -> ByteSize | None:
        if limit is not None and limit < LEAST_MEMORY:
            raise ValueError('give at least "256MB", with its unit, as in "8GB"')
        return limit
