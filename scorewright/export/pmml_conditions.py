"""A card's bins and predicates as PMML predicates, and the elements that hold them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

from scorewright.core.card import Card
from scorewright.core.categories import Categories
from scorewright.core.characteristic import Characteristic
from scorewright.core.conditions import Missing, OneOf, Range, number_text
from scorewright.core.constants import named_categories
from scorewright.core.errors import InputError
from scorewright.core.predicates import (
    TRUTHS,
    Among,
    Comparison,
    Constant,
    IsNull,
    Junction,
    Not,
    Predicate,
)

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
TEXT = {"optype": "categorical", "dataType": "string"}
# Each operator, and its negation.
_ORDERINGS = {
    "<": ("lessThan", "greaterOrEqual"),
    "<=": ("lessOrEqual", "greaterThan"),
    ">": ("greaterThan", "lessOrEqual"),
    ">=": ("greaterOrEqual", "lessThan"),
}


def checked(text: str) -> str:
    if _NOT_XML.search(text):
        raise InputError(f"PMML cannot hold {text!r}, which has a control character.")
    return text


def node(tag: str, *children: Element, **attributes: str) -> Element:
    element = Element(tag, {name: checked(text) for name, text in attributes.items()})
    element.extend(children)
    return element


class Conditions:
    """Text is also read trimmed and in lower case, through the fields of `derived`."""

    def __init__(self, card: Card) -> None:
        self._named, inputs, self._mark = named_categories(card), card.inputs, ":"
        while any(self._mark in name for name in inputs):
            self._mark += ":"
        self._text = [name for name, kind in card.columns.items() if kind != "number"]

    def derived(self) -> Iterator[Element]:
        for name in self._text:
            steps = zip(("trimBlanks", "lowercase"), pairwise(self._fields(name)), strict=True)
            for function, (source, field) in steps:
                made = node("Apply", node("FieldRef", field=source), function=function)
                yield node("DerivedField", made, name=field, **TEXT)

    def of_bins(self, characteristic: Characteristic) -> Iterator[Element]:
        field, conditions = characteristic.name, characteristic.conditions
        held = Categories(str(v) for c in conditions if isinstance(c, OneOf) for v in c.values)
        for condition in conditions:
            match condition:
                case Missing():
                    yield self._is_missing(field, held, False)
                case OneOf(values=values):
                    yield self._is_one_of(field, held, values, False)
                case Range(low=low, high=high):
                    ends = {"greaterOrEqual": low, "lessThan": high}.items()
                    bounds = [_compared(field, op, end) for op, end in ends if end is not None]
                    yield _joined("and", bounds)
                case _:
                    yield node("True")

    def truth(self, predicate: Predicate, negated: bool = False) -> Element:
        """PMML has SQL's logic of unknowns but no NOT, which is pushed down to the leaves."""
        match predicate:
            case Not(part=part):
                return self.truth(part, not negated)
            case Junction(kind=kind, parts=parts):
                both = (kind == "and") != negated
                return _joined("and" if both else "or", [self.truth(p, negated) for p in parts])
        field, held = predicate.column, Categories(self._named[predicate.column])
        match predicate:
            case IsNull():
                return self._is_missing(field, held, negated)
            case Among(values=values):
                return self._is_one_of(field, held, values, negated)
            case Comparison(operator="=" | "<>" as sign, value=value):
                return self._is_one_of(field, held, [value], negated != (sign == "<>"))
        return _compared(field, _ORDERINGS[predicate.operator][negated], predicate.value)

    def _is_missing(self, field: str, held: Categories, negated: bool) -> Element:
        operator = "isNotMissing" if negated else "isMissing"
        tests = [node("SimplePredicate", field=field, operator=operator)]
        if field in self._text:
            lowered = self._fields(field)[-1]
            tests += [_equal(lowered, word, negated) for word in held.missing_words]
        return _joined("and" if negated else "or", tests)

    def _is_one_of(
        self, field: str, held: Categories, values: Sequence[Constant], negated: bool
    ) -> Element:
        """Not an Array, whose quotes and backslashes evaluators read in different ways."""
        if isinstance(values[0], float):
            tests = [_equal(field, value, negated) for value in values]
            return _joined("and" if negated else "or", tests)
        if isinstance(values[0], bool):
            held, values = Categories(TRUTHS), [w for w, truth in TRUTHS.items() if truth in values]
        tests = [
            _equal(name, form, negated)
            for name, forms in zip(self._fields(field), held.forms, strict=True)
            for value in values
            for form in forms.get(str(value), ())
        ]
        if negated:
            return _joined("and", [*tests, self._is_missing(field, held, True)])
        return _joined("or", tests)

    def _fields(self, name: str) -> tuple[str, str, str]:
        return name, f"trimmed{self._mark}{name}", f"lowered{self._mark}{name}"


def _equal(field: str, value: Constant, negated: bool) -> Element:
    return _compared(field, "notEqual" if negated else "equal", value)


def _compared(field: str, operator: str, value: Constant) -> Element:
    text = value if isinstance(value, str) else number_text(value)
    return node("SimplePredicate", field=field, operator=operator, value=text)


def _joined(operator: str, parts: list[Element]) -> Element:
    if len(parts) > 1:
        return node("CompoundPredicate", *parts, booleanOperator=operator)
    return parts[0] if parts else node("True")
