"""A card's bins and predicates as PMML predicates, and the elements that hold them."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from scorewright.core.conditions import Condition, Missing, OneOf, Range, number_text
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
# Each operator, and its negation.
_OPERATORS = {
    "=": ("equal", "notEqual"),
    "<>": ("notEqual", "equal"),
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


def bin_test(field: str, condition: Condition) -> Element:
    match condition:
        case Missing():
            return truth(IsNull(column=field))
        case OneOf(values=values):
            return truth(Among(column=field, values=values))
        case Range(low=low, high=high):
            ends = {"greaterOrEqual": low, "lessThan": high}
            bounds = [_compared(field, op, end) for op, end in ends.items() if end is not None]
            return _joined("and", bounds)
    return node("True")


def truth(predicate: Predicate, negated: bool = False) -> Element:
    """PMML has SQL's logic of unknowns but no NOT, which is therefore pushed down to the leaves."""
    match predicate:
        case Not(part=part):
            return truth(part, not negated)
        case Junction(kind=kind, parts=parts):
            both = (kind == "and") != negated
            return _joined("and" if both else "or", [truth(part, negated) for part in parts])
        case IsNull(column=field):
            operator = "isNotMissing" if negated else "isMissing"
            return node("SimplePredicate", field=field, operator=operator)
        case Among(column=field, values=values):
            return _one_of(field, values, negated)
        case Comparison(column=field, operator=sign, value=bool(value)):
            return _one_of(field, [value], negated != (sign == "<>"))
    operator = _OPERATORS[predicate.operator][negated]
    return _compared(predicate.column, operator, predicate.value)


def _one_of(field: str, values: Sequence[Constant], negated: bool) -> Element:
    """Not an Array, whose quotes and backslashes evaluators read in different ways."""
    if isinstance(values[0], bool):
        words = [word for word, meaning in TRUTHS.items() if meaning in values]
        values = list(dict.fromkeys(s for w in words for s in (w, w.title(), w.upper())))
    tests = [_compared(field, "notEqual" if negated else "equal", value) for value in values]
    return _joined("and" if negated else "or", tests)


def _compared(field: str, operator: str, value: Constant) -> Element:
    text = value if isinstance(value, str) else number_text(value)
    return node("SimplePredicate", field=field, operator=operator, value=text)


def _joined(operator: str, parts: list[Element]) -> Element:
    if len(parts) > 1:
        return node("CompoundPredicate", *parts, booleanOperator=operator)
    return parts[0] if parts else node("True")
