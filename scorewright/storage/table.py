"""The reference to a Parquet file that tasks pass in place of a frame."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import polars as pl
from pydantic import (
    AfterValidator,
    PlainSerializer,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from scorewright.core.value import Value
from scorewright.settings.places import address_of, local_path
from scorewright.storage.files import fingerprint

# The serialisation context under which a table stands for its contents, wherever it lies.
BY_CONTENTS = "by contents"

# The column that intake adds to each of the lender's tables: the row's position, from 0.
ROW = "__row"


# A path that is written as its s3:// address, if it has one, so that other machines can follow it.
Place = Annotated[Path, AfterValidator(local_path), PlainSerializer(address_of, when_used="json")]


class Table(Value):
    path: Place
    rows: int
    fingerprint: str

    @classmethod
    def at(cls, path: Path) -> Self:
        """Refer to a finished Parquet file."""
        rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
        return cls(path=path, rows=rows, fingerprint=fingerprint(path))

    @classmethod
    def write(cls, frame: pl.DataFrame | pl.LazyFrame, path: Path) -> Self:
        """Write into a step's own folder, which nothing reads until the step has finished."""
        frame.lazy().sink_parquet(path, compression="lz4")
        return cls.at(path)

    def scan(self, columns: str | Collection[str] | None = None) -> pl.LazyFrame:
        """Columns are taken by their exact names, though one may look like a pattern."""
        frame = pl.scan_parquet(self.path, glob=False, hive_partitioning=False)
        return frame if columns is None else frame.select(pl.selectors.by_name(columns))

    def read(self, columns: Sequence[str] | None = None, rows: slice | None = None) -> pl.DataFrame:
        scan = self.scan(columns)
        return (scan if rows is None else scan.slice(rows.start, rows.stop - rows.start)).collect()

    @property
    def dtypes(self) -> pl.Schema:
        return self.scan().collect_schema()

    @model_serializer(mode="wrap")
    def _serialise(self, default: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        return self.fingerprint if info.context == BY_CONTENTS else default(self)
