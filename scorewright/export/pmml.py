"""A card as a PMML 4.4 Scorecard, with reason codes."""

import re
from itertools import pairwise
from xml.etree.ElementTree import Element, indent, tostring

from scorewright.core.card import Card, Characteristic
from scorewright.core.conditions import Condition, Missing, OneOf, Range, number_text
from scorewright.core.errors import InputError
from scorewright.core.reasons import REASON_COLUMNS, Reasons, reasons_of
from scorewright.export.outputs import Steps, policy_steps

# An evaluator takes the first attribute that is true.
_ORDER = ("missing", "one_of", "range", "otherwise")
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
    # Evaluators settle ties between reasons by the order in the file.
    by_name = sorted(card.characteristics, key=lambda c: c.name)
    model = _node(
        "Scorecard",
        _node("MiningSchema", *(_node("MiningField", name=name) for name in card.names)),
        _node("Output", *outputs),
        _node("Characteristics", *(_characteristic(c, reasons) for c in by_name)),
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


def _node(tag: str, *children: Element, **attributes: str) -> Element:
    for text in attributes.values():
        if _NOT_XML.search(text):
            raise InputError(f"PMML cannot hold {text!r}, which has a control character.")
    node = Element(tag, attributes)
    node.extend(children)
    return node


def _characteristic(characteristic: Characteristic, reasons: Reasons) -> Element:
    name = characteristic.name
    worded = zip(characteristic.bins, reasons.of_bins(characteristic), strict=True)
    attributes = [
        _node("Attribute", _test(name, b.condition), partialScore=str(b.points), reasonCode=words)
        for b, words in sorted(worded, key=lambda pair: _ORDER.index(pair[0].condition.kind))
    ]
    baseline = number_text(reasons.reference[name])
    return _node("Characteristic", *attributes, name=name, baselineScore=baseline)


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
    def derived(name: str, expression: Element, form: dict[str, str]) -> Element:
        return _node(
            "OutputField", expression, name=prefix + name, feature="transformedValue", **form
        )

    score, policy = f"{prefix}score", card.policy
    above = _apply("-", _node("FieldRef", field=score), card.scaling.offset)
    odds = _apply("exp", _apply("/", above, card.scaling.factor))
    outputs = [
        _node("OutputField", name=score, feature="predictedValue", **_NUMBER),
        derived("pd", _apply("/", 1.0, _apply("+", 1.0, odds)), _NUMBER),
    ]
    for name, steps in policy_steps(policy, policy.cutoffs[-1] if policy.cutoffs else None).items():
        if name not in left_out(card):
            form = _NUMBER if name in policy.terms else _TEXT
            outputs.append(derived(name, _stepped(score, steps, form["dataType"]), form))
    return outputs + [
        _node("OutputField", name=prefix + name, feature="reasonCode", rank=str(rank), **_TEXT)
        for rank, name in enumerate(REASON_COLUMNS, 1)
    ]


def _apply(function: str, *arguments: Element | float) -> Element:
    applied = _node("Apply", function=function)
    for argument in arguments:
        if isinstance(argument, Element):
            applied.append(argument)
        else:
            applied.append(_node("Constant", dataType="double"))
            applied[-1].text = repr(argument)
    return applied


def _stepped(score: str, steps: Steps, data_type: str) -> Element:
    bins = []
    for (low, value), (high, _) in pairwise([*steps, (None, None)]):
        ends = {"leftMargin": low, "rightMargin": high}
        margins = {side: str(end) for side, end in ends.items() if end is not None}
        if value is not None:
            interval = _node("Interval", closure="closedOpen", **margins)
            bins.append(_node("DiscretizeBin", interval, binValue=str(value)))
    return _node("Discretize", *bins, field=score, dataType=data_type)
