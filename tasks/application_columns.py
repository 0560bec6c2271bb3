"""Reading a column of the applications that a setting names."""

import polars as pl

from scorewright.core.errors import InputError, suggestion
from scorewright.storage.table import Table


def named_column(applications: Table, column: str, setting: str) -> pl.Series:
    if column not in applications.dtypes:
        raise InputError(
            f"{setting} names '{column}', which is not a column of the applications."
            f"{suggestion(column, applications.dtypes)}"
        )
    # Polars would read a name like ^x$ as a pattern.
    return applications.read([column]).to_series().rename("value")
