"""Recording the type and spellings of each column that the user's SQL reads.

Later months are read by that record. Inferred afresh, a type would depend on which months are read.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl
from pydantic import Field

from scorewright.core.binning.prebins import MAX_CATEGORIES
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.features.definitions import FeatureSet
from scorewright.core.value import Value
from scorewright.core.values.columns import ValueType, value_type
from scorewright.core.values.text import name_key
from scorewright.intake.cells import ColumnSpec
from scorewright.runtime.step import step
from scorewright.settings.project import Settings
from scorewright.sql.user_text import columns_named
from scorewright.storage.table import Table


class RecordedColumn(Value):
    type: ValueType = Field(alias="reading")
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
        free = named - set(map(name_key, (*source.column_types(), *source.text)))
        if columns := [column for column in tables[name].dtypes if name_key(column) in free]:
            found[name] = record_columns(tables[name], columns)
    return found


@step("Note how the columns are read")
def record_columns(out: Path, table: Table, columns: Sequence[str]) -> dict[str, RecordedColumn]:
    """An empty column's type is only a guess, so it is left open."""
    read = ((name, _read(table.read([name]).to_series().alias("value"))) for name in columns)
    return {name: each for name, each in read if each}


def _read(values: pl.Series) -> RecordedColumn | None:
    found = value_type(values.dtype)
    if found is None or not values.count():
        return None
    if found != "category":
        return RecordedColumn(type=found)
    counts = values.drop_nulls().value_counts()
    # So many are no categories, and their spellings were not merged.
    usual = counts.filter(pl.col("count") >= FEWEST_SHOWN, pl.len() <= MAX_CATEGORIES)
    return RecordedColumn(type=found, spellings=sorted(usual["value"]))


def column_specs(
    schemas: ColumnSchemas,
    exclusions: Iterable[str],
    features: FeatureSet,
    card: Mapping[str, ColumnSpec],
) -> dict[str, dict[str, ColumnSpec]]:
    """By table, for the columns that are still read. `card` is for those of the applications."""
    used = {name: set(map(name_key, features.history_columns(name))) for name in features.histories}
    used["applications"] = columns_named(exclusions) | set(
        map(name_key, features.application_columns)
    )
    specs = {"applications": dict(card)}
    for table in schemas.keys() & used.keys():
        own = specs.setdefault(table, {})
        for column, read in schemas[table].items():
            held = own.get(column, ColumnSpec())
            if name_key(column) in used[table] and not held.type == read.type == "number":
                listed = (*held.listed, *read.spellings) if read.type == "category" else ()
                own[column] = ColumnSpec(read.type, tuple(dict.fromkeys(listed)))
    return specs
