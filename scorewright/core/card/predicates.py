"""Conditions on an applicant, as data that a card can store and an export can translate.

They follow SQL's logic: a comparison with a missing value is unknown, so is its negation, and an
applicant matches only where the whole is true. The constants say how a column is read.
"""

import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Annotated, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, StrictBool, model_validator

from scorewright.core.card.conditions import number_text
from scorewright.core.errors import InputError
from scorewright.core.value import Value
from scorewright.core.values.categories import Categories
from scorewright.core.values.columns import Kind, as_categories, as_numbers, column_of

Constant = StrictBool | float | str
Operator = Literal["=", "<>", "<", "<=", ">", ">="]

_OPERATORS = {
    "=": (operator.eq, "is"),
    "<>": (operator.ne, "is not"),
    "<": (operator.lt, "is under"),
    "<=": (operator.le, "is at most"),
    ">": (operator.gt, "is over"),
    ">=": (operator.ge, "is at least"),
}
TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Comparison(Value):
    kind: Literal["comparison"] = "comparison"
    column: str
    operator: Operator
    value: Constant

    @model_validator(mode="after")
    def _orders_only_numbers(self) -> Self:
        # Databases disagree on the order of text.
        if self.operator not in ("=", "<>") and not isinstance(self.value, float):
            raise ValueError(f"{self.operator} takes a number")
        return self


class Among(Value):
    kind: Literal["among"] = "among"
    column: str
    values: tuple[Constant, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_one_type(self) -> Self:
        if len(set(map(type, self.values))) > 1:
            raise ValueError("a list must hold only numbers or only text")
        return self


class IsNull(Value):
    """Null or NaN."""

    kind: Literal["is_null"] = "is_null"
    column: str


class Not(Value):
    kind: Literal["not"] = "not"
    part: "Predicate"


class Junction(Value):
    kind: Literal["and", "or"]
    parts: tuple["Predicate", ...] = Field(min_length=2)


Leaf = Comparison | Among | IsNull
Predicate = Annotated[Leaf | Not | Junction, Field(discriminator="kind")]


def joined(kind: Literal["and", "or"], parts: Sequence[Predicate]) -> Predicate:
    flat: list[Predicate] = []
    for part in parts:
        flat += part.parts if isinstance(part, Junction) and part.kind == kind else [part]
    return flat[0] if len(flat) == 1 else Junction(kind=kind, parts=tuple(flat))


def not_true(predicate: Predicate, wanted: bool = True) -> Predicate:
    """SQL's IS NOT TRUE, which an unknown meets; or IS NOT FALSE if `wanted` is false."""
    match predicate:
        case Not(part=part):
            return not_true(part, not wanted)
        case Junction(kind=kind, parts=parts):
            either = (kind == "and") == wanted
            return joined("or" if either else "and", [not_true(part, wanted) for part in parts])
    opposite = Not(part=predicate) if wanted else predicate
    if isinstance(predicate, IsNull):
        return opposite
    return joined("or", [IsNull(column=predicate.column), opposite])


def matches(predicate: Predicate, frame: pl.DataFrame) -> pl.Series:
    """For each row, whether the predicate is true. Unknown is no match."""
    return _truth(predicate, frame).fill_null(False)


def is_missing(column: pl.Series) -> pl.Series:
    """Null or NaN."""
    values = column.alias("value")
    return values.is_nan().fill_null(True) if values.dtype.is_float() else values.is_null()


def first_match(predicates: Sequence[Predicate], frame: pl.DataFrame) -> NDArray[np.intp]:
    """For each row, the position of the first predicate that is true; their number if none is."""
    found = [matches(predicate, frame).to_numpy() for predicate in predicates]
    return np.select(found, range(len(found)), len(found)) if found else np.zeros(len(frame), int)


def columns_read(*predicates: Predicate) -> dict[str, Kind | None]:
    """Each column and how to read it. None if all that is asked is whether it is missing."""
    kinds: dict[str, Kind | None] = {}
    for name, constants in constants_of(predicates).items():
        are_numbers = {isinstance(each, float) for each in constants}
        if len(are_numbers) > 1:
            raise InputError(f"Column '{name}' is compared with both numbers and text.")
        kinds[name] = None if not constants else "number" if any(are_numbers) else "category"
    return kinds


def constants_of(predicates: Iterable[Predicate]) -> dict[str, list[Constant]]:
    """By column. A column that is only asked whether it is missing has none."""
    found: dict[str, list[Constant]] = {}
    for leaf in leaves(*predicates):
        named = found.setdefault(leaf.column, [])
        if isinstance(leaf, Comparison | Among):
            named += leaf.values if isinstance(leaf, Among) else [leaf.value]
    return found


def in_words(predicate: Predicate) -> str:
    match predicate:
        case Comparison(column=column, operator=sign, value=value):
            return f"{column} {_OPERATORS[sign][1]} {_spelled(value)}"
        case Among(column=column, values=values):
            return f"{column} is one of {', '.join(map(_spelled, values))}"
        case IsNull(column=column):
            return f"{column} is missing"
        case Not(part=IsNull(column=column)):
            return f"{column} is known"
        case Not(part=Among(column=column, values=values)):
            return f"{column} is none of {', '.join(map(_spelled, values))}"
        case Not(part=part):
            return f"not ({in_words(part)})"
    parts = (
        f"({in_words(p)})" if isinstance(p, Junction) else in_words(p) for p in predicate.parts
    )
    return f" {predicate.kind} ".join(parts)


def _truth(predicate: Predicate, frame: pl.DataFrame) -> pl.Series:
    match predicate:
        case Comparison(column=name, operator=sign, value=value):
            truth: pl.Series = _OPERATORS[sign][0](_read(column_of(frame, name), value), value)
            return truth
        case Among(column=name, values=values):
            return _read(column_of(frame, name), values[0]).is_in(list(values))
        case IsNull(column=name):
            return is_missing(column_of(frame, name))
        case Not(part=part):
            return ~_truth(part, frame)
    join = operator.and_ if predicate.kind == "and" else operator.or_
    return reduce(join, (_truth(part, frame) for part in predicate.parts))


def _read(column: pl.Series, like: Constant) -> pl.Series:
    if isinstance(like, float):
        return pl.Series("value", as_numbers(column), nan_to_null=True)
    text = as_categories(column.alias("value"))
    if isinstance(like, str):
        return text
    text = Categories(TRUTHS).normalise(text)
    truths = text.replace_strict(TRUTHS, default=None, return_dtype=pl.Boolean)
    if others := truths.null_count() - text.null_count():
        raise InputError(f"Column '{column.name}' must be true or false; {others:,} rows are not.")
    return truths


def leaves(*predicates: Predicate) -> Iterator[Leaf]:
    for predicate in predicates:
        if isinstance(predicate, Not):
            yield from leaves(predicate.part)
        elif isinstance(predicate, Junction):
            yield from leaves(*predicate.parts)
        else:
            yield predicate


def _spelled(value: Constant) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f'"{value}"' if isinstance(value, str) else number_text(value)
