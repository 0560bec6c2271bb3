"""Users' Polars and pandas frames, as the Polars frames that the core takes."""

from collections.abc import Collection
from typing import Any

import polars as pl

from scorewright.core.errors import InputError
from scorewright.core.values.columns import category_text


def is_frame(table: Any) -> bool:
    return isinstance(table, pl.DataFrame) or (hasattr(table, "iloc") and table.ndim == 2)


def as_polars(table: Any, needed: Collection[str] | None = None) -> pl.DataFrame:
    """Only the `needed` columns of a pandas frame are converted, so the rest may hold anything."""
    if isinstance(table, pl.DataFrame):
        return table
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    if not is_frame(table):
        raise InputError(f"Expected a Polars or pandas DataFrame, not {type(table).__name__}.")
    columns = [
        _from_pandas(column).alias(str(name))
        for name, column in table.items()
        if needed is None or str(name) in needed
    ]
    if any(not column.name for column in columns):
        raise InputError("A column of the table has no name.")
    if len({column.name for column in columns}) < len(columns):
        raise InputError("Two columns of the table have the same name.")
    return pl.DataFrame(columns)


def _from_pandas(column: Any) -> pl.Series:
    from pandas.api.types import infer_dtype

    if column.dtype == "category":
        levels = _from_pandas(column.cat.categories.to_series())
        return levels.gather(pl.Series(column.cat.codes.to_numpy()).replace(-1, None))
    if column.dtype != object or infer_dtype(column) == "string":
        return pl.Series(pl.from_pandas(column))
    values = column.where(column.notna(), None).tolist()
    if len(set(map(type, values)) - {type(None)}) > 1:
        spelled = {value: category_text(value) for value in set(values) - {None}}
        values = [spelled.get(value) for value in values]
    return pl.Series(values)
