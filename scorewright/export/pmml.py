"""A card as a PMML 4.4 Scorecard with reason codes; a set of cards as the first that applies."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, indent, tostring

from scorewright.core.card import Card
from scorewright.core.characteristic import Characteristic
from scorewright.core.columns import by_name
from scorewright.core.conditions import number_text
from scorewright.core.errors import InputError
from scorewright.core.reasons import REASON_COLUMNS, Reasons, reasons_of
from scorewright.export.outputs import Steps, policy_steps
from scorewright.export.pmml_conditions import TEXT, Conditions, checked, node
from scorewright.export.routes import Route, routes

# An evaluator takes the first attribute that is true.
_ORDER = ("missing", "one_of", "range", "otherwise")
# Far below the step in which average points are kept.
_TIE_BREAK = 2.0**-24
# A choice between models must name what they predict.
_TARGET = "sum of points"
_NUMBER = {"optype": "continuous", "dataType": "double"}


def card_pmml(card: Card, prefix: str = "") -> str:
    """Gives `score`, `pd`, the reasons and what `left_out` does not name, each after `prefix`."""
    ways = routes(card)
    reads = card.columns
    if taken := set(reads) & {output.attrib["name"] for output in _outputs(card, ways[-1], prefix)}:
        raise InputError(
            f"In PMML an input and an output cannot both be '{min(taken)}'. Give a --prefix."
        )
    fields = [
        node("DataField", name=name, **(_NUMBER if kind == "number" else TEXT))
        for name, kind in reads.items()
    ]
    if len(ways) > 1:
        fields.append(node("DataField", name=prefix + _TARGET, **_NUMBER))
    model = _scorecard(card, ways[0], prefix) if len(ways) == 1 else _first_of(card, ways, prefix)
    document = node(
        "PMML",
        node("Header", node("Application", name="Scorewright")),
        node("DataDictionary", *fields, numberOfFields=str(len(fields))),
        node("TransformationDictionary", *Conditions(card).derived()),
        model,
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'


def _scorecard(card: Card, way: Route, prefix: str) -> Element:
    assert way.card
    reasons = reasons_of(way.card)
    return node(
        "Scorecard",
        _schema(way.card.names),
        node("Output", *_outputs(card, way, prefix)),
        node("Characteristics", *_characteristics(way.card, reasons, Conditions(card))),
        functionName="regression",
        initialScore="0",
        useReasonCodes="true",
        reasonCodeAlgorithm="pointsBelow",
        baselineMethod="mean" if reasons.method == "all_applicants" else "other",
    )


def _first_of(card: Card, ways: list[Route], prefix: str) -> Element:
    if any(way.card is None for way in ways):
        raise InputError("PMML cannot leave a row unscored, as one with every source down must be.")
    truth = Conditions(card).truth
    segments = (
        node(
            "Segment", truth(way.when) if way.when else node("True"), _scorecard(card, way, prefix)
        )
        for way in ways
    )
    choice = node("Segmentation", *segments, multipleModelMethod="selectFirst")
    schema = _schema(card.columns)
    schema.append(node("MiningField", name=prefix + _TARGET, usageType="target"))
    return node("MiningModel", schema, choice, functionName="regression")


def _schema(names: Iterable[str]) -> Element:
    return node("MiningSchema", *(node("MiningField", name=name) for name in names))


def left_out(card: Card) -> list[str]:
    """The policy's columns that turn on a condition, which a Scorecard has no place for."""
    policy = card.policy
    return ["decision", *policy.terms, *["rule"] * bool(policy.rules)] if policy.columns else []


def _characteristics(card: Card, reasons: Reasons, tests: Conditions) -> Iterator[Element]:
    """Evaluators settle ties as they please, so each later reason's baseline is a shade lower."""
    worded: set[str] = set()
    for place, c in enumerate(sorted(card.characteristics, key=lambda c: by_name(c.name))):
        words = reasons.usual_words(c)
        shade = 0.0 if words in worded else place * _TIE_BREAK
        worded.add(words)
        yield _characteristic(c, reasons, tests, reasons.reference[c.name] - shade)


def _characteristic(
    characteristic: Characteristic, reasons: Reasons, tests: Conditions, baseline: float
) -> Element:
    name, bins = characteristic.name, characteristic.bins
    worded = zip(bins, tests.of_bins(characteristic), reasons.of_bins(characteristic), strict=True)
    attributes = [
        node("Attribute", test, partialScore=str(b.points), reasonCode=words)
        for b, test, words in sorted(worded, key=lambda each: _ORDER.index(each[0].condition.kind))
    ]
    return node("Characteristic", *attributes, name=name, baselineScore=number_text(baseline))


def _outputs(card: Card, way: Route, prefix: str) -> list[Element]:
    score, policy = node("FieldRef", field=f"{prefix}score"), card.policy
    odds = _apply("exp", _apply("/", _apply("-", score, card.scaling.offset), card.scaling.factor))
    outputs = [
        node("OutputField", name=f"{prefix}score", feature="predictedValue", **_NUMBER),
        _derived(f"{prefix}pd", _apply("/", 1.0, _apply("+", 1.0, odds)), _NUMBER),
    ]
    for name, steps in policy_steps(policy, policy.cutoffs[-1] if policy.cutoffs else None).items():
        if name not in left_out(card):
            form = _NUMBER if name in policy.terms else TEXT
            outputs.append(_derived(prefix + name, _stepped(score, steps), form))
    outputs += [_derived(prefix + name, _term(mark), TEXT) for name, mark in way.marks.items()]
    return [*outputs, *_reason_outputs(prefix)]


def _reason_outputs(prefix: str) -> Iterator[Element]:
    """Where reasons run out, some evaluators repeat the last one. A repeat is made missing."""
    previous = None
    for rank, name in enumerate(REASON_COLUMNS, 1):
        code = node("FieldRef", field=f"{prefix}ranked_{name}")
        ranked = {"feature": "reasonCode", "rank": str(rank), "isFinalResult": "false"}
        yield node("OutputField", name=code.attrib["field"], **ranked, **TEXT)
        new = code if previous is None else _apply("if", _apply("notEqual", code, previous), code)
        yield _derived(prefix + name, new, TEXT)
        previous = code


def _derived(name: str, expression: Element, form: dict[str, str]) -> Element:
    return node("OutputField", expression, name=name, feature="transformedValue", **form)


def _stepped(score: Element, steps: Steps) -> Element:
    (_, value), *higher = steps
    if not higher:
        return _term(value)
    return _apply("if", _apply("lessThan", score, higher[0][0]), value, _stepped(score, higher))


def _apply(function: str, *arguments: Element | str | float | None) -> Element:
    return node("Apply", *map(_term, arguments), function=function)


def _term(value: Element | str | float | None) -> Element:
    if isinstance(value, Element):
        return value
    if value is None:
        return node("Constant", missing="true")
    constant = node("Constant", dataType="string" if isinstance(value, str) else "double")
    constant.text = checked(str(value))
    return constant
