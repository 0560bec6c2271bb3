"""Reading an outcome column as 1 (bad), 0 (good) or no label."""

from collections.abc import Sequence

import polars as pl

from scorewright.core.errors import InputError
from scorewright.core.values.columns import as_categories
from scorewright.core.values.text import code_key
from scorewright.core.values.weights import Floats

Code = str | float | bool

_BAD_WORDS, _GOOD_WORDS = {"1", "yes", "y", "bad"}, {"0", "no", "n", "good"}
_MOST_SHOWN = 8


def read_labels(column: pl.Series, bad: Sequence[Code], good: Sequence[Code]) -> Floats:
    """NaN stands for no label: a null, or a value in neither list when both are given.

    With one list, the column's one other value is the other class. With none, it must be plain.
    """
    name, keys = column.name, _keys(column)
    seen = set(keys.drop_nulls().unique())
    bads, goods = (set(map(code_key, codes)) for codes in (bad, good))
    shown = f"It holds {', '.join(map(repr, sorted(seen)[:_MOST_SHOWN]))}."
    if bads & goods:
        raise InputError(f"'{min(bads & goods)}' is listed as both bad and good.")
    if not bads and not goods:
        bads, goods = _BAD_WORDS, _GOOD_WORDS
        if seen - bads - goods:
            raise InputError(
                f"Column '{name}' is not 1 for bad and 0 for good. Name its values with "
                "--bad-value and --good-value, or give --total if it counts bads.",
                private=shown,
            )
    elif not (bads and goods):
        if len(others := seen - bads - goods) > 1:
            raise InputError(
                f"Column '{name}' has {len(others):,} values that are not listed. Give both "
                "--bad-value and --good-value; rows with any other value are then left out.",
                private=shown,
            )
        bads, goods = bads or others, goods or others
    labels = dict.fromkeys(bads, 1.0) | dict.fromkeys(goods, 0.0)
    return keys.replace_strict(labels, default=None, return_dtype=pl.Float64).to_numpy()


def unmet(column: pl.Series, codes: Sequence[Code]) -> list[Code]:
    """The listed values that no row holds."""
    seen = set(_keys(column.unique()))
    return [code for code in codes if code_key(code) not in seen]


def _keys(column: pl.Series) -> pl.Series:
    column = column.alias("label")
    distinct = column.drop_nulls().unique()
    keys = [(text and code_key(text)) or None for text in as_categories(distinct)]
    return column.replace_strict(distinct, keys, default=None, return_dtype=pl.String)
