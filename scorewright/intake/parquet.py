"""A Parquet file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
from pyarrow import ArrowException

from scorewright.core.errors import InputError
from scorewright.intake.part import Part, batch_rows, column_names

_UUID_GROUPS = r"^(.{8})(.{4})(.{4})(.{4})"


def open_parquet(path: Path, label: str) -> Part:
    """A UUID is read as text, and an interval as a duration."""
    with _damage_named(label), pq.ParquetFile(path) as file:
        height, empty = file.metadata.num_rows, file.schema_arrow.empty_table()
        names = column_names(empty.column_names, label)
        uuids = [each.path for each in file.schema if each.logical_type.type == "UUID"]
        intervals = [each.path for each in file.schema if each.converted_type == "INTERVAL"]
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    # Large slices, since each decodes every row group that it touches.
    size = batch_rows(len(names)) * 2

    def stored() -> Iterator[pl.DataFrame]:
        if intervals:  # Polars' own reader panics on them.
            with pq.ParquetFile(path, arrow_extensions_enabled=False) as file:
                yield from map(pl.DataFrame, file.iter_batches(size))
        else:
            yield from (scan.slice(start, size).collect() for start in range(0, height, size))

    def converted(frame: pl.DataFrame) -> pl.DataFrame:
        columns = dict(zip(names, frame, strict=True))
        for name, values in columns.items():
            if values.name in uuids:
                columns[name] = _uuid_text(values.rename("value"))
            elif values.name in intervals:
                columns[name] = _duration(values.rename("value"))
        return pl.DataFrame(columns)

    def batches(_: object) -> Iterator[pl.DataFrame]:
        with _damage_named(label):
            yield from map(converted, stored())

    with _damage_named(label):
        schema = converted(pl.DataFrame(empty) if intervals else scan.clear().collect()).schema
    return Part(label, dict(schema), batches, lambda index: f"row {index + 1}", declared=True)


@contextmanager
def _damage_named(label: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, ArrowException, OSError) as error:
        # Arrow's word for a footer that makes no sense is an OSError with no number.
        if isinstance(error, OSError) and (error.errno or "os error" in str(error)):
            raise
        raise InputError(f"{label} is empty, cut short or not Parquet.") from None


def _uuid_text(raw: pl.Series) -> pl.Series:
    """As DuckDB and PostgreSQL print it. Polars sees only its 16 bytes."""
    return raw.bin.encode("hex").str.replace(_UUID_GROUPS, "${1}-${2}-${3}-${4}-")


def _duration(raw: pl.Series) -> pl.Series:
    """From months, days and milliseconds. A month is 30 days, as in DuckDB."""
    counts = raw.bin.reinterpret(dtype=pl.Array(pl.UInt32, 3))
    months, days, milliseconds = (counts.arr.get(n).cast(pl.Int64) for n in range(3))
    return (((months * 30 + days) * 86_400_000 + milliseconds) * 1000).cast(pl.Duration("us"))
