"""A card's inputs as PMML fields, its bins as predicates, and its conditions as expressions."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from scorewright.core.card.card import Card
from scorewright.core.card.characteristic import Characteristic
from scorewright.core.card.conditions import Missing, OneOf, Range, number_text
from scorewright.core.card.input_column import InputColumn, numbers_among
from scorewright.core.card.predicates import (
    TRUTHS,
    Among,
    Constant,
    IsNull,
    Junction,
    Not,
    Predicate,
)
from scorewright.core.values.categories import Categories
from scorewright.core.values.text import BLANKS
from scorewright.export.pmml_elements import NUMBER, TEXT, apply, choice, field, junction, node

Spellings = list[list[str]]

_ORDERINGS = {"<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual"}
_BLANK = "[" + "".join(rf"\u{ord(blank):04X}" for blank in BLANKS) + "]"
_INFINITIES = {"inf": "Infinity", "-inf": "-Infinity"}


class PmmlConditions:
    """Text is also read trimmed and by its `category_key`, through the fields of `derived`."""

    def __init__(self, card: Card) -> None:
        self._columns, self._held = card.input_columns, card.categories
        self._flags, self._numbers = card.compared_with(bool), card.compared_with(float)
        self._mark = ":"
        while any(self._mark in name for name in self._columns):
            self._mark += ":"

    def working_name(self, purpose: str, name: object = "") -> str:
        """For a field of our own. No input has such a name."""
        return f"{purpose}{self._mark}{name}"

    def data_fields(self) -> Iterator[Element]:
        for name, column in self._columns.items():
            if column.kind == "number":
                words = (node("Value", value=w, property="missing") for w in _as_typed(column))
                yield node("DataField", *words, name=name, **NUMBER)
            else:
                yield node("DataField", name=name, **TEXT)

    def derived(self) -> Iterator[Element]:
        """A function of a missing value stops JPMML, so each is guarded."""
        for name, column in self._columns.items():
            if column.kind == "category":
                _, trimmed, keyed = self._fields(name)
                spaced = apply("replace", field(name), _BLANK, " ")
                # Java's lower case of these three turns on the locale or on the next letter.
                lowered = apply("lowercase", apply("replace", field(trimmed), r"[I\u0130]", "i"))
                lowered = apply("replace", lowered, r"\u03C2", "\u03c3")
                made = {
                    trimmed: apply("replace", spaced, r"(?s)^ *(.*?) *\z", "$1"),
                    keyed: apply("replace", lowered, r"(?s)^(.*?)\.*\z", "$1"),
                }
                for derived, value in made.items():
                    guarded = apply("if", apply("isNotMissing", field(name)), value)
                    yield node("DerivedField", guarded, name=derived, **TEXT)
                if name in self._numbers:
                    number = choice([(self._is_missing(name), None)], field(trimmed))
                    yield node("DerivedField", number, name=self._number(name), **NUMBER)

    def of_bins(self, characteristic: Characteristic) -> Iterator[Element]:
        name, held = characteristic.name, Categories(characteristic.categories)
        for condition in characteristic.conditions:
            match condition:
                case Missing():
                    absent = node("SimplePredicate", field=name, operator="isMissing")
                    yield _joined("or", [absent, *self._equals(name, self._missing_words(name))])
                case OneOf(values=values) if characteristic.kind == "category":
                    spellings = held.spellings([str(value) for value in values])
                    yield _joined("or", self._equals(name, spellings))
                case OneOf(values=values):
                    yield _joined("or", [_compared(name, "equal", value) for value in values])
                case Range(low=low, high=high):
                    ends = {"greaterOrEqual": low, "lessThan": high}.items()
                    bounds = [_compared(name, op, end) for op, end in ends if end is not None]
                    yield _joined("and", bounds)
                case _:
                    yield node("True")

    def holds(self, predicate: Predicate, wanted: bool = True) -> Element:
        """Whether the predicate is true, or if not `wanted`, false. An unknown is neither."""
        match predicate:
            case Not(part=part):
                return self.holds(part, not wanted)
            case Junction(kind=kind, parts=parts):
                both = (kind == "and") == wanted
                return junction("and" if both else "or", [self.holds(p, wanted) for p in parts])
            case IsNull(column=name):
                return _negated(self._is_missing(name), not wanted)
            case Among(column=name, values=values):
                test = self._is_one_of(name, values)
            case _ if predicate.operator in _ORDERINGS:
                name = predicate.column
                test = apply(
                    _ORDERINGS[predicate.operator], field(self._number(name)), predicate.value
                )
            case _:
                name, wanted = predicate.column, wanted == (predicate.operator == "=")
                test = self._is_one_of(name, [predicate.value])
        return choice([(self._is_missing(name), False)], _negated(test, not wanted))

    def unreadable(self) -> list[Element]:
        """Tests for a flag that is neither true nor false, which the scorer refuses."""
        return [self.holds(Among(column=n, values=(True, False)), False) for n in self._flags]

    def _is_missing(self, name: str) -> Element:
        absent = apply("isMissing", field(name))
        if not any(words := self._missing_words(name)):
            return absent
        return choice([(absent, True)], self._is_spelled(name, words))

    def _missing_words(self, name: str) -> Spellings:
        """Those of a number are declared with its field."""
        column = self._columns[name]
        if column.kind == "number":
            return [[], [], []]
        return column.categories(self._held[name]).spellings([None])

    def _is_one_of(self, name: str, values: Sequence[Constant]) -> Element:
        values = self._columns[name].comparable(values)
        if not values or isinstance(values[0], float):
            number = field(self._number(name))
            return junction("or", [apply("equal", number, value) for value in values])
        held, words = self._held[name], [str(value) for value in values]
        if isinstance(values[0], bool):
            held, words = list(TRUTHS), [w for w, truth in TRUTHS.items() if truth in values]
        return self._is_spelled(name, Categories(held).spellings(words))

    def _is_spelled(self, name: str, spellings: Spellings) -> Element:
        tests = []
        for read, forms in zip(map(field, self._fields(name)), spellings, strict=True):
            # Some evaluators take an empty constant for a missing one.
            tests += [apply("matches", read, r"\A\z")] * ("" in forms)
            if filled := [form for form in forms if form]:
                tests.append(apply("isIn", read, *filled))
        return junction("or", tests)

    def _equals(self, name: str, spellings: Spellings) -> list[Element]:
        """Not an Array, whose quotes and backslashes evaluators read in different ways."""
        fields = zip(self._fields(name), spellings, strict=True)
        return [_compared(read, "equal", form) for read, forms in fields for form in forms]

    def _number(self, name: str) -> str:
        """A condition may compare a column of categories, such as codes, with a number."""
        return name if self._columns[name].kind == "number" else self.working_name("number", name)

    def _fields(self, name: str) -> tuple[str, str, str]:
        return name, self.working_name("trimmed", name), self.working_name("key", name)


def _as_typed(column: InputColumn) -> list[str]:
    """An evaluator compares a number's missing words exactly, and refuses any other text."""
    cased = (form for w in column.missing for form in (w, w.lower(), w.upper(), w.title()))
    numbers = (_INFINITIES.get(repr(each), repr(each)) for each in numbers_among(column.missing))
    return list(dict.fromkeys(["", " ", "NaN", *cased, *numbers]))


def _negated(test: Element, negate: bool) -> Element:
    return apply("not", test) if negate else test


def _compared(name: str, operator: str, value: str | float) -> Element:
    text = value if isinstance(value, str) else number_text(value)
    return node("SimplePredicate", field=name, operator=operator, value=text)


def _joined(operator: str, parts: list[Element]) -> Element:
    if len(parts) > 1:
        return node("CompoundPredicate", *parts, booleanOperator=operator)
    return parts[0] if parts else node("True")
