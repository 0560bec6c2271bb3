"""Spelling a condition's text as the data does, so that it picks the same rows when scoring."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from scorewright.core.card.predicates import (
    Among,
    Comparison,
    IsNull,
    Junction,
    Not,
    Predicate,
    constants_of,
    joined,
)
from scorewright.core.errors import InputError
from scorewright.core.values.categories import Categories
from scorewright.core.values.columns import as_categories, column_of
from scorewright.core.values.text import category_key


def match_categories(
    frame: pl.DataFrame, predicates: Sequence[Predicate], setting: str | None = None
) -> list[Predicate]:
    """With `'WEB'` written as the data's `'web'`. `setting` is where a user wrote them.

    Scoring matches text apart from case. So where the data holds both `Aa` and `AA`, a condition
    on one must name the other too. A user's condition is refused; one of ours is extended.
    """
    columns = {
        name: _Column(column_of(frame, name), words, setting)
        for name, constants in constants_of(predicates).items()
        if (words := [each for each in constants if isinstance(each, str)])
    }

    def normalised(predicate: Predicate) -> Predicate:
        match predicate:
            case Junction(kind=kind, parts=parts):
                return joined(kind, [*map(normalised, parts)])
            case Not(part=part):
                return Not(part=normalised(part))
            case _ if isinstance(predicate, IsNull) or predicate.column not in columns:
                return predicate
        return columns[predicate.column].normalised(predicate)

    return [*map(normalised, predicates)]


class _Column:
    def __init__(self, column: pl.Series, named: Sequence[str], setting: str | None) -> None:
        self._setting = setting
        seen = Categories(sorted(as_categories(column).drop_nulls().unique().to_list()))
        self._spelled = {word: seen.find(word) or word for word in named}
        self._unnamed = defaultdict(list)
        for value in seen.held:
            if value not in self._spelled.values():
                self._unnamed[category_key(value)].append(value)

    def normalised(self, leaf: Comparison | Among) -> Predicate:
        written = leaf.values if isinstance(leaf, Among) else (leaf.value,)
        if not isinstance(written[0], str):
            return leaf
        values = tuple(dict.fromkeys(self._spelled[str(each)] for each in written))
        field = {"values": values} if isinstance(leaf, Among) else {"value": values[0]}
        own = leaf.model_copy(update=field)
        twins = dict.fromkeys(
            twin for value in values for twin in self._unnamed[category_key(value)]
        )
        if not twins:
            return own
        if self._setting:
            raise InputError(
                f"{self._setting} tests '{leaf.column}' for text that it holds in several "
                "spellings. Name each: with IN if all are meant, or with <> to leave one out.",
                private=f"Not named: {', '.join(map(repr, twins))}.",
            )
        others = Among(column=leaf.column, values=tuple(twins))
        if isinstance(leaf, Comparison) and leaf.operator == "<>":
            return joined("or", [own, others])
        return joined("and", [own, Not(part=others)])
