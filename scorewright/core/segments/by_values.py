"""A segment for each usual value of a column."""

import polars as pl

from scorewright.core.card.conditions import number_text
from scorewright.core.card.predicates import Comparison
from scorewright.core.errors import InputError
from scorewright.core.segments.routing import SegmentConditions
from scorewright.core.values.columns import as_categories, as_numbers

MOST_SEGMENTS = 20
SMALLEST_SHARE = 0.01


def segments_by_values(column: pl.Series) -> SegmentConditions:
    """Rare, missing and unseen values make the last segment."""
    values = column.alias("value")
    if values.dtype.is_numeric():
        values = pl.Series("value", as_numbers(values), nan_to_null=True)
    elif values.dtype != pl.Boolean:
        values = as_categories(values)
    counts = values.drop_nulls().value_counts()
    usual = counts.filter(pl.col("count") >= SMALLEST_SHARE * len(column))
    if usual.height > MOST_SEGMENTS or 2 * usual["count"].sum() < counts["count"].sum():
        raise InputError(
            f"[segments] by: '{column.name}' has {counts.height:,} values, too many for a card "
            f"each (at most {MOST_SEGMENTS}). Group them with [segments.conditions]."
        )
    if usual.is_empty():
        raise InputError(f"[segments] by: '{column.name}' is empty in the development sample.")
    held = usual["value"].sort()
    names = [number_text(v) for v in held] if held.dtype.is_float() else list(held.cast(pl.String))
    conditions = (Comparison(column=column.name, operator="=", value=value) for value in held)
    return SegmentConditions.named(dict(zip(names, conditions, strict=True)))
