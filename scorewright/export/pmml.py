"""A card as a PMML 4.4 Scorecard, with reason codes."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, indent, tostring

from scorewright.core.card import Card, Characteristic
from scorewright.core.conditions import Condition, Missing, OneOf, Range, number_text
from scorewright.core.errors import InputError
from scorewright.core.reasons import REASON_COLUMNS, Reasons, reasons_of
from scorewright.export.outputs import Steps, policy_steps

# An evaluator takes the first attribute that is true.
_ORDER = ("missing", "one_of", "range", "otherwise")
# Far below the step in which average points are kept.
_TIE_BREAK = 2.0**-24
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TEXT = {"optype": "categorical", "dataType": "string"}
_NUMBER = {"optype": "continuous", "dataType": "double"}


def card_pmml(card: Card, prefix: str = "") -> str:
    """Gives `score`, `pd`, the reasons and what `left_out` does not name, each after `prefix`."""
    reasons, outputs = reasons_of(card), _outputs(card, prefix)
    if taken := set(card.names) & {output.attrib["name"] for output in outputs}:
        raise InputError(
            f"In PMML an input and an output cannot both be '{min(taken)}'. Give a --prefix."
        )
    fields = [
        _node("DataField", name=c.name, **(_NUMBER if c.kind == "number" else _TEXT))
        for c in card.characteristics
    ]
    model = _node(
        "Scorecard",
        _node("MiningSchema", *(_node("MiningField", name=name) for name in card.names)),
        _node("Output", *outputs),
        _node("Characteristics", *_characteristics(card, reasons)),
        functionName="regression",
        initialScore="0",
        useReasonCodes="true",
        reasonCodeAlgorithm="pointsBelow",
        baselineMethod="mean" if reasons.method == "all_applicants" else "other",
    )
    document = _node(
        "PMML",
        _node("Header", _node("Application", name="Scorewright")),
        _node("DataDictionary", *fields, numberOfFields=str(len(fields))),
        model,
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'


def left_out(card: Card) -> list[str]:
    """The policy's columns that turn on a segment, which a Scorecard has no place for."""
    return ["decision", *card.policy.terms] if card.policy.columns else []


def _checked(text: str) -> str:
    if _NOT_XML.search(text):
        raise InputError(f"PMML cannot hold {text!r}, which has a control character.")
    return text


def _node(tag: str, *children: Element, **attributes: str) -> Element:
    node = Element(tag, {name: _checked(text) for name, text in attributes.items()})
    node.extend(children)
    return node


def _characteristics(card: Card, reasons: Reasons) -> Iterator[Element]:
    """Evaluators settle ties as they please, so each later reason's baseline is a shade lower."""
    worded: set[str] = set()
    for place, c in enumerate(sorted(card.characteristics, key=lambda c: c.name)):
        words = reasons.usual_words(c)
        shade = 0.0 if words in worded else place * _TIE_BREAK
        worded.add(words)
        yield _characteristic(c, reasons, reasons.reference[c.name] - shade)


def _characteristic(characteristic: Characteristic, reasons: Reasons, baseline: float) -> Element:
    name = characteristic.name
    worded = zip(characteristic.bins, reasons.of_bins(characteristic), strict=True)
    attributes = [
        _node("Attribute", _test(name, b.condition), partialScore=str(b.points), reasonCode=words)
        for b, words in sorted(worded, key=lambda pair: _ORDER.index(pair[0].condition.kind))
    ]
    return _node("Characteristic", *attributes, name=name, baselineScore=number_text(baseline))


def _test(field: str, condition: Condition) -> Element:
    def compared(operator: str, value: str | float) -> Element:
        text = value if isinstance(value, str) else number_text(value)
        return _node("SimplePredicate", field=field, operator=operator, value=text)

    def joined(operator: str, parts: list[Element]) -> Element:
        if len(parts) > 1:
            return _node("CompoundPredicate", *parts, booleanOperator=operator)
        return parts[0] if parts else _node("True")

    match condition:
        case Missing():
            return _node("SimplePredicate", field=field, operator="isMissing")
        case OneOf(values=values):
            # Not an Array, whose quotes and backslashes evaluators read in different ways.
            return joined("or", [compared("equal", value) for value in values])
        case Range(low=low, high=high):
            ends = {"greaterOrEqual": low, "lessThan": high}
            return joined("and", [compared(op, end) for op, end in ends.items() if end is not None])
    return _node("True")


def _outputs(card: Card, prefix: str) -> list[Element]:
    score, policy = _node("FieldRef", field=f"{prefix}score"), card.policy
    odds = _apply("exp", _apply("/", _apply("-", score, card.scaling.offset), card.scaling.factor))
    outputs = [
        _node("OutputField", name=f"{prefix}score", feature="predictedValue", **_NUMBER),
        _derived(f"{prefix}pd", _apply("/", 1.0, _apply("+", 1.0, odds)), _NUMBER),
    ]
    for name, steps in policy_steps(policy, policy.cutoffs[-1] if policy.cutoffs else None).items():
        if name not in left_out(card):
            form = _NUMBER if name in policy.terms else _TEXT
            outputs.append(_derived(prefix + name, _stepped(score, steps), form))
    return [*outputs, *_reason_outputs(prefix)]


def _reason_outputs(prefix: str) -> Iterator[Element]:
    """Where reasons run out, some evaluators repeat the last one. A repeat is made missing."""
    previous = None
    for rank, name in enumerate(REASON_COLUMNS, 1):
        code = _node("FieldRef", field=f"{prefix}ranked_{name}")
        ranked = {"feature": "reasonCode", "rank": str(rank), "isFinalResult": "false"}
        yield _node("OutputField", name=code.attrib["field"], **ranked, **_TEXT)
        new = code if previous is None else _apply("if", _apply("notEqual", code, previous), code)
        yield _derived(prefix + name, new, _TEXT)
        previous = code


def _derived(name: str, expression: Element, form: dict[str, str]) -> Element:
    return _node("OutputField", expression, name=name, feature="transformedValue", **form)


def _stepped(score: Element, steps: Steps) -> Element:
    (_, value), *higher = steps
    if not higher:
        return _term(value)
    return _apply("if", _apply("lessThan", score, higher[0][0]), value, _stepped(score, higher))


def _apply(function: str, *arguments: Element | str | float | None) -> Element:
    return _node("Apply", *map(_term, arguments), function=function)


def _term(value: Element | str | float | None) -> Element:
    if isinstance(value, Element):
        return value
    if value is None:
        return _node("Constant", missing="true")
    constant = _node("Constant", dataType="string" if isinstance(value, str) else "double")
    constant.text = _checked(str(value))
    return constant
