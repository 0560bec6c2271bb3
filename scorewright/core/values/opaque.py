"""Types of column that are carried along, but that nothing can be computed from."""

import polars as pl


def is_opaque(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or dtype in (pl.Duration, pl.Time, pl.Binary)


def opaque_cause(column: str, dtype: pl.DataType) -> str:
    """The end of a sentence, and advice."""
    return (
        f"column '{column}' is of type {dtype.base_type()}. Convert it to numbers, such as a count "
        "of days, or to text."
    )
