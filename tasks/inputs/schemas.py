"""The columns that the user's SQL reads keep, in later months, the type and spelling of the run.

Left to the cells, these would turn on which other months happen to be read.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from scorewright.core.binning.prebins import MAX_CATEGORIES
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.features.definitions import FeatureSet
from scorewright.core.value import Value
from scorewright.core.values.text import name_key
from scorewright.intake.cells import ColumnSpec
from scorewright.runtime.step import step
from scorewright.settings.project import Settings
from scorewright.sql.user_text import columns_named
from scorewright.storage.table import Table


class RecordedColumn(Value):
    reading: Literal["number", "flag", "date", "category"]
    spellings: tuple[str, ...] = ()


# By table and column.
ColumnSchemas = dict[str, dict[str, RecordedColumn]]


def column_schemas(
    tables: Mapping[str, Table], settings: Settings, features: FeatureSet
) -> ColumnSchemas:
    named = columns_named([*settings.exclusions.values(), *features.user_sql])
    sources = {"applications": settings.applications} | {h.name: h for h in settings.history}
    found = {}
    for name, source in sources.items():
        free = named - set(map(name_key, (*source.readings(), *source.text)))
        if columns := [column for column in tables[name].dtypes if name_key(column) in free]:
            found[name] = record_columns(tables[name], columns)
    return found


@step("Note how the columns are read")
def record_columns(out: Path, table: Table, columns: Sequence[str]) -> dict[str, RecordedColumn]:
    """An empty column's type is only a guess, so it is left open."""
    read = ((name, _read(table.read([name]).to_series().alias("value"))) for name in columns)
    return {name: each for name, each in read if each}


def _read(values: pl.Series) -> RecordedColumn | None:
    if not values.count():
        return None
    if values.dtype == pl.String:
        counts = values.drop_nulls().value_counts()
        # So many are no categories, and their spellings were not merged.
        usual = counts.filter(pl.col("count") >= FEWEST_SHOWN, pl.len() <= MAX_CATEGORIES)
        return RecordedColumn(reading="category", spellings=sorted(usual["value"]))
    if values.dtype.is_numeric():
        return RecordedColumn(reading="number")
    return {
        pl.Boolean: RecordedColumn(reading="flag"),
        pl.Date: RecordedColumn(reading="date"),
    }.get(type(values.dtype))


def column_specs(
    readings: ColumnSchemas,
    exclusions: Iterable[str],
    features: FeatureSet,
    card: Mapping[str, ColumnSpec],
) -> dict[str, dict[str, ColumnSpec]]:
    """By table, for the columns that are still read. `card` is for those of the applications."""
    used = {name: set(map(name_key, features.history_columns(name))) for name in features.histories}
    used["applications"] = columns_named(exclusions) | set(
        map(name_key, features.application_columns)
    )
    needs = {"applications": dict(card)}
    for table in readings.keys() & used.keys():
        own = needs.setdefault(table, {})
        for column, read in readings[table].items():
            held = own.get(column, ColumnSpec())
            if name_key(column) in used[table] and not held.reading == read.reading == "number":
                listed = (*held.listed, *read.spellings) if read.reading == "category" else ()
                own[column] = ColumnSpec(read.reading, tuple(dict.fromkeys(listed)))
    return needs
