"""Building the features table from a set of definitions."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from scorewright.core.aggregations import months_read
from scorewright.core.crosses import cross_values
from scorewright.core.errors import InputError
from scorewright.core.features import (
    Cross,
    Expression,
    FeatureSet,
    FileColumn,
    Mapped,
    Note,
    notes_on,
    require_column,
    without_specials,
)
from scorewright.core.value import Value
from scorewright.sql.aggregations import aggregate
from scorewright.sql.database import Database
from scorewright.sql.history import Grid, KnownHistory
from scorewright.sql.user_features import run_expression, run_file
from scorewright.storage.table import Table
from scorewright.tasks.feature_definitions import define_features
from scorewright.tasks.step import step

__all__ = ["Built", "FeatureSet", "build_features", "define_features"]

# Cases are finished and written a block at a time, so the whole table is never in memory.
BLOCK_CELLS, BLOCK_ROWS = 24_000_000, 250_000


class Built(Value):
    table: Table
    notes: tuple[Note, ...]


@step("Build the features")
def build_features(
    out: Path,
    definitions: FeatureSet,
    cases: Table,
    applications: Table,
    histories: Mapping[str, Table],
) -> Built:
    """One row per case and one column per feature, from what was known at its observation point."""
    points = cases.read(["source_row", "id", "customer", "observed_on"])
    inputs = _Inputs(definitions, points["observed_on"])
    inputs.gather(applications, points["source_row"])
    for name in definitions.histories:
        if name not in histories:
            raise InputError(f"The features need the history '{name}'. Add it as a [[history]].")
        inputs.join(name, histories[name], points)
    inputs.run_files()
    return Built(table=_write(_blocks(inputs), out / "features.parquet"), notes=tuple(inputs.notes))


@dataclass
class _Inputs:
    """What is worked out for all cases at once."""

    features: FeatureSet
    observed_on: pl.Series
    columns: dict[str, pl.Series] = field(default_factory=dict)
    grids: dict[tuple[str, str | None], Grid] = field(default_factory=dict)
    known_rows: dict[str, dict[str, pl.DataFrame]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def gather(self, applications: Table, source_rows: pl.Series) -> None:
        known, wanted = applications.dtypes.names(), self.features.application_columns
        found = [require_column(name, known, "The applications table") for name in wanted]
        frame = applications.read(found)
        if found and not source_rows.equals(pl.int_range(applications.rows, eager=True)):
            frame = frame[source_rows]
        self.columns = {
            name: column.alias(name) for name, column in zip(wanted, frame, strict=True)
        }
        for each in self.features.definitions:
            if isinstance(each, Mapped):
                self._map(each)

    def _map(self, feature: Mapped) -> None:
        (text,) = self._plain(feature.parents, self.columns)
        text = text.cast(pl.String).str.strip_chars()
        numbers = text.replace_strict(feature.numbers, default=None, return_dtype=pl.Float64)
        self.columns[feature.name] = numbers.alias(feature.name)
        unmapped = {
            "cases with text that the map lacks, read as missing": numbers.null_count()
            - text.null_count()
        }
        self.notes += notes_on(f"Feature '{feature.name}'", unmapped)

    def join(self, name: str, table: Table, points: pl.DataFrame) -> None:
        timeline, aggregates = self.features.histories[name], self.features.aggregates_of(name)
        columns = [c for c in self.features.history_columns(name) if c not in timeline.roles]
        with Database() as db:
            history = KnownHistory(db, name, timeline, table, columns, points)
            if aggregates:
                series = list(dict.fromkeys(each.column for each in aggregates))
                depth = max(months_read(each.aggregation, each.window) for each in aggregates)
                self.grids |= {(name, c): grid for c, grid in history.grids(series, depth).items()}
            for file, source in self.features.files.items():
                if name in source.histories:
                    rows = history.known_rows(source.histories[name])
                    self.known_rows.setdefault(file, {})[name] = rows
            self.notes += history.notes(max((each.window for each in aggregates), default=0))

    def run_files(self) -> None:
        wanted = [each for each in self.features.definitions if isinstance(each, FileColumn)]
        for file, parents in {each.file: each.parents for each in wanted}.items():
            row = self._row(parents, self.columns, self.observed_on)
            sql = self.features.files[file].sql
            result = run_file(file, sql, row, self.known_rows.pop(file, {}))
            self.columns |= {column.name: column for column in result}

    def block(self, cases: slice) -> pl.DataFrame:
        features = self.features
        columns = {name: values[cases] for name, values in self.columns.items()}
        with Database() as db:
            db.connection.sql("set threads = 1")  # The blocks themselves run side by side.
            for (history, column), grid in self.grids.items():
                wanted = [each for each in features.aggregates_of(history) if each.column == column]
                results = aggregate(db, grid[cases], wanted, features.window_sql)
                columns |= {result.name: result for result in results}
            for each in features.definitions:
                if isinstance(each, Expression):
                    row = self._row(each.parents, columns, self.observed_on[cases])
                    columns[each.name] = run_expression(db, each.name, each.sql, row)
                elif isinstance(each, Cross):
                    columns[each.name] = cross_values(each, columns, features.specials)
        return pl.DataFrame([columns[name] for name in features.names])

    def _plain(self, names: tuple[str, ...], columns: dict[str, pl.Series]) -> list[pl.Series]:
        return [without_specials(columns[n], self.features.specials.get(n, ())) for n in names]

    def _row(
        self, parents: tuple[str, ...], columns: dict[str, pl.Series], observed_on: pl.Series
    ) -> pl.DataFrame:
        """All that the user's SQL sees of a case."""
        given = [observed_on, *self._plain(parents, columns)]
        return pl.DataFrame({values.name.strip(): values for values in given})


def _blocks(inputs: _Inputs) -> Iterator[pl.DataFrame]:
    size = min(max(BLOCK_CELLS // len(inputs.features.definitions), 1_000), BLOCK_ROWS)
    workers = min(pl.thread_pool_size(), 8)
    started: deque[Future[pl.DataFrame]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for start in range(0, max(len(inputs.observed_on), 1), size):
            started.append(pool.submit(inputs.block, slice(start, start + size)))
            if len(started) > workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def _write(blocks: Iterator[pl.DataFrame], path: Path) -> Table:
    from pyarrow.parquet import ParquetWriter

    first = next(blocks).to_arrow()
    options = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}
    with ParquetWriter(path, first.schema, **options) as writer:
        writer.write_table(first)
        for block in blocks:
            writer.write_table(block.to_arrow())
    return Table.at(path)
