"""Fitting a column's type to what a user's expectation measures."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

import polars as pl

from scorewright.core.card.conditions import number_text
from scorewright.core.errors import InputError
from scorewright.sql.text import quote

# Families of expectations, by what their names hold.
_OF_TEXT = re.compile("_lengths_|_like_|_regex")
_OF_MOMENTS = re.compile("_mean_|_median_|_stdev_")
_OF_NUMBERS = re.compile(f"{_OF_MOMENTS.pattern}|sum_|_min_|_max_|_values_to_be_between")
_BOUNDS = ("min_value", "max_value")
_EPOCH = date(1970, 1, 1)


def converted(
    kind: str, arguments: Mapping[str, Any], dtypes: Mapping[str, pl.DataType]
) -> tuple[dict[str, str], dict[str, Any]]:
    """The SQL for each of the columns that must change its type, and the arguments to match."""
    given = dict(arguments)
    if "_like_" in kind:
        given.setdefault("escape", "\\")  # As in PostgreSQL. DuckDB has none of its own.
    values = given.get("value_set")
    if isinstance(values, list) and not all(_fits(v, t) for v in values for t in dtypes.values()):
        return _as_text(dtypes), given | {"value_set": list(map(_text, values))}
    mixed = len({dtype == pl.String for dtype in dtypes.values()}) > 1
    if _OF_TEXT.search(kind) or (kind.endswith("pair_values_to_be_equal") and mixed):
        return _as_text(dtypes), given
    if not (_OF_NUMBERS.search(kind) or (mixed and "_greater_than_" in kind)):
        return {}, given
    casts = {}
    for name, dtype in dtypes.items():
        if dtype == pl.Date and _OF_MOMENTS.search(kind):
            casts[name] = f"{quote(name)} - date '{_EPOCH}'"
            given |= {key: _days(given[key]) for key in _BOUNDS if key in given}
        elif dtype == pl.Boolean or (dtype == pl.String and not _has_words(given)):
            casts[name] = f"{quote(name)}::double"
        elif not dtype.is_numeric() and (dtype != pl.Date or "sum_" in kind):
            raise InputError(
                f"[[expectations]] {kind} needs numbers, but column '{name}' holds {dtype}. "
                "Write the rule as a SQL condition."
            )
    return casts, given


def _fits(value: object, dtype: pl.DataType) -> bool:
    if isinstance(value, int | float):
        return dtype.is_numeric() or dtype == pl.Boolean
    return bool(dtype == (pl.Date if isinstance(value, date) else pl.String))


def _has_words(arguments: Mapping[str, Any]) -> bool:
    return any(isinstance(arguments.get(key), str | date) for key in _BOUNDS)


def _as_text(dtypes: Mapping[str, pl.DataType]) -> dict[str, str]:
    """A whole number has no `.0`, whether or not its column holds fractions too."""
    return {
        name: rf"regexp_replace({quote(name)}::varchar, '\.0$', '')"
        for name, dtype in dtypes.items()
        if dtype != pl.String
    }


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return number_text(value) if isinstance(value, float) else str(value)


def _days(bound: object) -> object:
    try:
        day = date.fromisoformat(bound) if isinstance(bound, str) else bound
    except ValueError:
        raise InputError(f"[[expectations]] '{bound}' is not a date such as 2024-01-31.") from None
    return day.toordinal() - _EPOCH.toordinal() if isinstance(day, date) else day
