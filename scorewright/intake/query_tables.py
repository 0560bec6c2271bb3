"""The files of a query, typed by our own reader before DuckDB sees them.

DuckDB's guesses would round a long key, move a time to UTC, and make text of numbers beside an NA.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from glob import escape
from pathlib import Path

import polars as pl

from scorewright.core.values.text import name_key
from scorewright.intake.cells import ColumnSpec
from scorewright.intake.columns import SourceColumn, all_columns
from scorewright.intake.date_range import DateRange
from scorewright.intake.output import write_parquet
from scorewright.intake.part import Part
from scorewright.intake.query_tree import ColumnUses
from scorewright.intake.reader import Batch, Reader
from scorewright.settings.sources import FileFormat
from scorewright.sql.database import Database
from scorewright.sql.text import quote

_TIME = r"(?i)[T\s:](?<h>\d\d?):(?<m>\d\d)(?::(?<s>\d\d(?:[.,]\d+)?))?\s*(?<half>[ap]m)?"
# In days and a rest, as a difference of timestamps is.
_INTERVAL = "make_timestamp({0}) - make_timestamp(0)"


@dataclass
class QueryTables:
    """Makes the views, and gathers what the reading of the query's result must know of them.

    Numbers, dates and flags get their types. Other text stays as it is written, and is read with
    the result, as `path` would read it.
    """

    database: Database
    scratch: Path
    uses: ColumnUses
    specs: Mapping[str, ColumnSpec]
    """Of the result's columns, by `name_key`."""
    date_range: DateRange | None
    untyped: set[str] = field(default_factory=set)
    """The `name_key`s under which a file's untyped text can reach the result."""
    decimal_point: bool = True
    notes: list[str] = field(default_factory=list)

    def add(self, view: str, parts: Sequence[Part], form: FileFormat) -> None:
        columns = list(all_columns(parts, {}).values())
        cells = {c.name: self._spec(c.name, form) for c in columns if _is_untyped(c)}
        date_range = self._date_range([column.name for column in columns])
        form = form.model_copy(update={"text": ()})
        reader = Reader(parts, form, cells, only=(), date_range=date_range, lenient=True)
        file = self.scratch / f"{view}.parquet"
        schema, timed = reader.read(lambda batches: _write(batches, columns, file))
        as_written = [name for name in cells if schema[name] == pl.String]
        self.untyped.update(*map(self.uses.results_of, as_written))
        self.decimal_point &= all(part.decimal_point for part in parts)
        self.notes += reader.notes(but=as_written)
        shown: dict[str, str] = {name: quote(name) for name in schema}
        for name, dtype in schema.items():
            if dtype == pl.Duration:
                shown[name] = _INTERVAL.format(quote(name))
            elif dtype == pl.Datetime and name in cells and name not in timed:
                shown[name] = f"{quote(name)}::date"
        stored = self.database.connection.read_parquet(escape(str(file)), hive_partitioning=False)
        listed = ", ".join(f"{value} as {quote(name)}" for name, value in shown.items())
        stored.project(listed).create_view(view)

    def _spec(self, column: str, form: FileFormat) -> ColumnSpec:
        names = set(self.uses.names_of(column))
        if names & {*self.uses.as_text, *map(name_key, form.text)}:
            return ColumnSpec("text")
        specs = (self.specs[name] for name in self.uses.results_of(column) if name in self.specs)
        spec = next(specs, ColumnSpec())
        if spec.type in ("key", "number") or (spec.type == "date" and form.date_format):
            return spec
        # A query that compares a month with 202401 takes it for a number, whatever its role.
        return ColumnSpec() if names & self.uses.computed else spec

    def _date_range(self, columns: Sequence[str]) -> DateRange | None:
        """Under the file's names for its dates, if they reach the result as they are."""
        if self.date_range is None:
            return None
        own = {name: column for column in columns for name in self.uses.results_of(column)}
        if (dated := own.get(name_key(self.date_range.column))) is None:
            return None
        known_at = self.date_range.known_at and own.get(name_key(self.date_range.known_at))
        return self.date_range.model_copy(update={"column": dated, "known_at": known_at})


def suits_duckdb(parts: Sequence[Part]) -> bool:
    """Whether DuckDB reads these Parquet files as we do, so that they need no copy."""
    schema = parts[0].schema
    alike = all(part.schema == schema and not part.untyped for part in parts)
    return alike and not any(
        dtype == pl.Duration or getattr(dtype, "time_zone", None) for dtype in schema.values()
    )


def _is_untyped(column: SourceColumn) -> bool:
    return column.stored == pl.String and not column.declared


def _write(
    batches: Iterator[Batch], columns: Sequence[SourceColumn], file: Path
) -> tuple[pl.Schema, set[str]]:
    """Gives the file's types, and the columns of dates in which some cell has a time of day."""
    schema, timed = pl.Schema({c.name: c.stored for c in columns}), set[str]()
    empty = pl.DataFrame(schema=schema)

    def values(raw: pl.Series, typed: pl.Series | None) -> pl.Series:
        if raw.dtype == pl.Datetime:
            return raw.dt.replace_time_zone(None)
        if raw.dtype == pl.Duration:
            return raw.dt.cast_time_unit("us")
        if typed is None or typed.dtype == pl.String:
            return raw
        if typed.dtype != pl.Date:
            return typed
        time = _time_of_day(raw)
        if time.count():
            timed.add(typed.name)
        return typed.cast(pl.Datetime("us")) + time.fill_null(strategy="zero")

    def frames() -> Iterator[pl.DataFrame]:
        nonlocal schema
        frame = None
        for batch in batches:
            typed = batch.typed.to_dict()
            frame = pl.DataFrame({raw.name: values(raw, typed.get(raw.name)) for raw in batch.raw})
            schema = frame.schema
            yield frame
        if frame is None:
            yield empty

    write_parquet(frames(), file)
    return schema, timed


def _time_of_day(text: pl.Series) -> pl.Series:
    """As written, so that a query can still order one day's rows."""
    hour, half = pl.col("h").cast(pl.Int64), pl.col("half").str.to_lowercase()
    seconds = pl.col("s").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    time = pl.duration(
        hours=pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm")),
        minutes=pl.col("m").cast(pl.Int64),
        microseconds=(seconds * 1e6).round().cast(pl.Int64),
    )
    found = text.rename("value").str.extract_groups(_TIME).struct.unnest()
    # Neither 24:00 nor a leap second may carry a row into the next month.
    return found.select(time.clip(upper_bound=pl.duration(days=1, microseconds=-1))).to_series()
