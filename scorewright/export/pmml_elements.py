"""The XML elements and expressions that a PMML document is made of."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from scorewright.core.errors import InputError

Term = Element | str | float | bool | None

TEXT = {"optype": "categorical", "dataType": "string"}
NUMBER = {"optype": "continuous", "dataType": "double"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def node(tag: str, *children: Element, **attributes: str) -> Element:
    element = Element(tag, {name: _checked(text) for name, text in attributes.items()})
    element.extend(children)
    return element


def field(name: str) -> Element:
    return node("FieldRef", field=name)


def apply(function: str, *arguments: Term) -> Element:
    return node("Apply", *map(term, arguments), function=function)


def term(value: Term) -> Element:
    if isinstance(value, Element):
        return value
    if value is None:
        return node("Constant", missing="true")
    kind = {str: "string", bool: "boolean"}.get(type(value), "double")
    constant = node("Constant", dataType=kind)
    constant.text = _checked(str(value).lower() if isinstance(value, bool) else str(value))
    return constant


def choice(branches: Sequence[tuple[Element, Term]], otherwise: Term) -> Element:
    """The value of the first branch whose test is true."""
    result = term(otherwise)
    for test, value in reversed(branches):
        result = apply("if", test, value, result)
    return result


def junction(function: str, parts: Sequence[Element]) -> Element:
    """`and` or `or`, of any number of parts."""
    if len(parts) > 1:
        return apply(function, *parts)
    return parts[0] if parts else term(function == "and")


def _checked(text: str) -> str:
    if _NOT_XML.search(text):
        raise InputError(f"PMML cannot hold {text!r}, which has a control character.")
    return text
