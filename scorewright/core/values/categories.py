"""Which of a card's categories a piece of text is, by one rule for files, frames and exports."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

import polars as pl

from scorewright.core.values.text import category_key, trimmed

# What stands for no value among categories. Among numbers, dates and flags, "none" does too.
MISSING_CATEGORIES = (
    *("na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "\\n", ".", "?", "-"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
MISSING_WORDS = (*MISSING_CATEGORIES, "none")
FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}

# From a spelling to its category, or to None if it stands for no value.
Lookup = Mapping[str, str | None]


class Lookups(NamedTuple):
    """For text as it stands, once `trimmed`, and by its `category_key`.

    No text has two meanings in them, so an export may try them in any order.
    """

    exact: Lookup
    trimmed: Lookup
    keyed: Lookup


class Categories:
    """Text is the category that it spells exactly, or else the only one that it is like.

    Twins, such as `Aa` and `AA` when both are held, are told apart by all but their outer blanks.
    Blank text and the `missing` words stand for no value, unless they are like a held category.
    """

    def __init__(self, held: Iterable[str], missing: Iterable[str] = ()) -> None:
        self.held = dict.fromkeys(held)
        meanings: dict[str, str | None] = {"": None} | {value: value for value in self.held}
        alike = _grouped(meanings, category_key)
        twins = _grouped((v for group in alike.values() if group[1:] for v in group), trimmed)
        words = [*missing]
        others: dict[str, str | None] = {
            **_other_forms(self.held),
            **dict.fromkeys([*map(category_key, words), *_other_forms(words, flags=False)]),
        }
        self.lookups = Lookups(
            exact={value: value for value in self.held},
            trimmed={form: meanings[value] for form, (value, *rest) in twins.items() if not rest},
            keyed={key: meanings[value] for key, (value, *rest) in alike.items() if not rest}
            | {key: meaning for key, meaning in others.items() if key not in alike},
        )

    def read(self, text: str) -> str | None:
        """The category, None for no value, or else the text as it is."""
        exact, by_trimmed, keyed = self.lookups
        if text in exact:
            return text
        return by_trimmed.get(trimmed(text), keyed.get(category_key(text), text))

    def find(self, text: str) -> str | None:
        """The held category, if any."""
        found = self.read(text)
        return found if found in self.held else None

    def normalise(self, text: pl.Series) -> pl.Series:
        """`read` for a whole column."""
        values = text.alias("value")
        distinct = values.drop_nulls().unique().to_list()
        changes = {value: found for value in distinct if (found := self.read(value)) != value}
        return values.replace(changes).alias(text.name) if changes else text

    def spellings(self, meanings: Collection[str | None]) -> list[list[str]]:
        """For each of the `lookups`, the spellings of these categories. None is no value."""
        wanted = set(meanings)
        return [[form for form, its in each.items() if its in wanted] for each in self.lookups]


def _grouped(values: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return groups


def _other_forms(values: Collection[str], flags: bool = True) -> dict[str, str]:
    """By key, how other programs write these values. A form that fits two of them is left out."""
    forms = [(form, value) for value in values for form in _rewritten(value)]
    found = defaultdict(set)
    for form, value in [*forms, *(_flag_forms(values) if flags else ())]:
        found[category_key(form)].add(value)
    return {key: value for key, (value, *others) in sorted(found.items()) if not others}


def _rewritten(value: str) -> list[str]:
    if value.removeprefix("-").isdecimal():
        return [value + zeros for zeros in (".0", ".00", ",0", ",00")]
    if value.lstrip().startswith(tuple("=+-@")):
        return [f"'{value}"]  # As a CSV file holds it, so that it starts no formula.
    if value.isascii():
        return []
    # Capitals can change a word's letters, as ß does to SS, and an accent can stand apart.
    cased = value, value.upper(), value.lower()
    return [unicodedata.normalize(form, each) for each in cased for form in ("NFC", "NFD")]


def _flag_forms(held: Collection[str]) -> list[tuple[str, str]]:
    truths = {value: FLAGS[key] for value in held if (key := category_key(value)) in FLAGS}
    # Elsewhere `N` may be North. Only "true" and "false" can mean nothing else.
    is_boolean = len(truths) == len(held) and not {"true", "false"}.isdisjoint(held)
    # So one letter is a flag only beside its opposite. SQLite has 1 and 0 for true and false.
    if len(set(truths.values())) < 2:
        truths = {value: truth for value, truth in truths.items() if value[1:] or value.isdigit()}
    forms = []
    for word in FLAGS if is_boolean else ("true", "false", "1", "0", "1.0", "0.0"):
        same = [value for value, truth in truths.items() if truth == FLAGS[word]]
        # A card holds a boolean column's `true` and `1` in one bin.
        if len(same) == 1 or set(same) in ({"true", "1"}, {"false", "0"}):
            forms.append((word, max(same, key=lambda value: value.isdecimal())))
    return forms
