"""The types of columns, and their values as numbers or categories, alike in fitting and scoring."""

from typing import Literal

import polars as pl

from scorewright.core.card.conditions import number_text
from scorewright.core.errors import InputError, suggestion
from scorewright.core.values.weights import Floats

# How a card bins a column.
Kind = Literal["number", "category"]
# What a column of a typed table holds.
ValueType = Literal[Kind, "flag", "date"]
# What a column of a source must be read as. A "key" joins tables, a "code" is compared with values
# that the user lists, "text" keeps NA as a word, and "any" is whatever the cells hold.
ColumnType = Literal[ValueType, "key", "code", "text", "any"]

# Polars takes a name such as ^x$ for a pattern, so a column is worked on under this one.
_PLAIN = "value"


def column_of(frame: pl.DataFrame, name: str) -> pl.Series:
    try:
        return frame.get_column(name)
    except pl.exceptions.ColumnNotFoundError:
        hint = suggestion(name, frame.columns)
        raise InputError(f"The table has no column '{name}'.{hint}") from None


def by_name(name: str) -> tuple[str, str]:
    """The order of columns or categories, which their case must not change."""
    return name.casefold(), name


def value_type(dtype: pl.DataType) -> ValueType | None:
    """None for an opaque type, such as a list, a duration or bytes."""
    if dtype.is_numeric() or dtype == pl.Null:
        return "number"
    if dtype in (pl.Date, pl.Datetime):
        return "date"
    return "flag" if dtype == pl.Boolean else "category" if is_text(dtype) else None


def natural_kind(dtype: pl.DataType) -> Kind | None:
    """None for what cannot be binned as it stands: dates and opaque types."""
    found = value_type(dtype)
    return None if found == "date" else "category" if found == "flag" else found


def is_opaque(dtype: pl.DataType) -> bool:
    """Whether such a column is carried along, but nothing can be computed from it."""
    return value_type(dtype) is None


def opaque_cause(column: str, dtype: pl.DataType) -> str:
    """The end of a sentence that refuses such a column, and advice."""
    return (
        f"column '{column}' is of type {dtype.base_type()}. Convert it to numbers, such as a count "
        "of days, or to text."
    )


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, (pl.String, pl.Categorical, pl.Enum))


def is_read_as_written(dtype: pl.DataType) -> bool:
    """By way of text, a decimal or 4-byte 0.7 becomes the same double as a cut at 0.7."""
    return dtype.is_decimal() or dtype == pl.Float32


def as_numbers(column: pl.Series) -> Floats:
    """Doubles, with NaN for missing. Text is refused unless it spells a number."""
    _require_binnable(column)
    if is_read_as_written(column.dtype) or is_text(column.dtype):
        column = _parsed(column.alias(_PLAIN).cast(pl.String), column.name)
    return column.cast(pl.Float64).to_numpy()


def as_categories(column: pl.Series) -> pl.Series:
    """Text, with null for missing: 1, 1.0 and "1" are all "1", and True is "true"."""
    _require_binnable(column)
    values = column.alias(_PLAIN)
    if values.dtype.is_float() or values.dtype.is_decimal():
        distinct = values.drop_nulls().unique()
        numbers = distinct.cast(pl.String).cast(float)
        spelled = [None if number != number else number_text(number) for number in numbers]
        values = values.replace_strict(distinct, spelled, default=None, return_dtype=pl.String)
    return values.cast(pl.String).alias(column.name)


def category_text(value: str | float | bool) -> str:
    """One value, spelled as `as_categories` spells it."""
    return str(as_categories(pl.Series([value])).item())


def _parsed(text: pl.Series, name: str) -> pl.Series:
    numbers = text.cast(pl.Float64, strict=False)
    unread = text.filter(numbers.is_null() & text.is_not_null())
    if len(unread):
        raise InputError(
            f"Column '{name}' must hold numbers, but {len(unread):,} of its values are text.",
            private=f"The first is {unread[0]!r}.",
        )
    return numbers


def _require_binnable(column: pl.Series) -> None:
    if natural_kind(column.dtype) is None and column.null_count() < len(column):
        raise InputError(
            f"Column '{column.name}' holds {column.dtype}; a card takes numbers, text or booleans."
        )
