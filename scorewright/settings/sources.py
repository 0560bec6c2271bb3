"""Where a table comes from."""

from typing import Self

from pydantic import model_validator

from scorewright.core.value import Value


class Source(Value):
    """A file, glob or partitioned folder, or a DuckDB query. Paths are relative to the project."""

    path: str | None = None
    query: str | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.query is None):
            raise ValueError("give either path or query")
        return self
