"""Columns of the applications that the settings name, in whatever case the header has them."""

from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from scorewright.core.errors import InputError, suggestion
from scorewright.core.values.columns import is_opaque, opaque_cause
from scorewright.core.values.text import matching, name_key
from scorewright.runtime.step import step
from scorewright.storage.table import Table


def match_column_names(
    applications: Table, names: Sequence[str], settled: Collection[str]
) -> Table:
    """Rename columns to their first spelling in `names`. Those in `settled` keep their names."""
    first = {name_key(name): name for name in reversed(names)}
    kept = {*names, *settled}
    own = [column for column in applications.dtypes if column not in kept]
    changes = {column: first[name_key(column)] for column in own if name_key(column) in first}
    return rename_columns(applications, changes) if changes else applications


@step("Match the column names")
def rename_columns(out: Path, applications: Table, changes: dict[str, str]) -> Table:
    """Give columns the spelling that the settings have for them."""
    return Table.write(applications.scan().rename(changes), out / "applications.parquet")


def named_column(applications: Table, column: str, setting: str) -> pl.Series:
    if (found := matching(column, applications.dtypes)) is None:
        raise InputError(
            f"{setting} names '{column}', which is not a column of the applications."
            f"{suggestion(column, applications.dtypes)}"
        )
    if is_opaque(dtype := applications.dtypes[found]):
        raise InputError(f"{setting} names '{column}', but {opaque_cause(found, dtype)}")
    # Polars would read a name like ^x$ as a pattern.
    return applications.read([found]).to_series().rename("value")
