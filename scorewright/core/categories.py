"""Which of a card's categories a piece of text is, by one rule for files, frames and exports."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

import polars as pl

Forms = dict[str, list[str]]

MISSING_WORDS = (
    *("na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "none", "\\n", ".", "?", "-"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
# Among categories this is an answer like any other.
NONE = "none"
FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


def likeness(category: str) -> str:
    """The same for spellings that differ in case, outer spaces, letter width or a closing stop."""
    plain = unicodedata.normalize("NFKC", category).strip().casefold()
    plain = plain.replace("i\u0307", "i")  # Turkish İ folds to an i with a second dot.
    return plain.removesuffix(".") or plain


class Categories:
    """Text is the category that it spells exactly, or else the only one that it is like.

    Twins, such as `Aa` and `AA` when both are held, are told apart by all but their outer spaces.
    """

    def __init__(self, held: Iterable[str]) -> None:
        self.held = dict.fromkeys(held)
        self._alike: dict[str, list[str]] = defaultdict(list)
        for value in self.held:
            self._alike[likeness(value)].append(value)
        twins = [value for group in self._alike.values() if group[1:] for value in group]
        self._twins = {value.strip(): value for value in sorted(twins, key=len, reverse=True)}
        self._by_likeness = {
            form: value for form, value in _other_forms(self.held) if form not in self._alike
        } | {form: value for form, (value, *others) in self._alike.items() if not others}

    @property
    def missing_words(self) -> list[str]:
        """In lower case: what stands for no value in a table, as it is like no category."""
        words = ("", *MISSING_WORDS)
        return [word for word in words if word != NONE and likeness(word) not in self._alike]

    def find(self, text: str) -> str | None:
        if text in self.held:
            return text
        return self._twins.get(text.strip(), self._by_likeness.get(likeness(text)))

    def respell(self, text: pl.Series) -> pl.Series:
        """In the categories' own spelling. Blank text is missing, and the rest stays as it is."""
        changes: dict[str, str | None] = {}
        for value in text.alias("value").drop_nulls().unique().to_list():
            found = self.find(value)
            if found != value and (found is not None or not value.strip()):
                changes[value] = found
        return text.alias("value").replace(changes).alias(text.name) if changes else text

    @cached_property
    def forms(self) -> tuple[Forms, Forms, Forms]:
        """For an export: what text must be as it stands, or once trimmed, or once lowered too."""
        exact = {value: [value] for value in self.held}
        # Lowering would merge twins, and engines differ on it beyond ASCII.
        unsafe = (v for v in self.held if v.strip() in self._twins or not v.isascii())
        trimmed = {value: self._meaning(value, value.strip(), value.strip(" ")) for value in unsafe}
        return exact, trimmed, self._lowered()

    def _lowered(self) -> Forms:
        forms: Forms = defaultdict(list)
        for form, value in self._by_likeness.items():
            own = value.strip(" ").removesuffix(".")
            cased = (form, own, own.upper(), own.lower(), own.title(), own.capitalize())
            # Some engines lower no letter beyond ASCII.
            lowered = (low for each in cased for low in (each.lower(), _lower_ascii(each)))
            forms[value] += (each + stop for each in lowered for stop in ("", "."))
        return {value: self._meaning(value, *tried) for value, tried in forms.items()}

    def _meaning(self, value: str, *forms: str) -> list[str]:
        return [form for form in dict.fromkeys(forms) if self.find(form) == value]


def _other_forms(held: Collection[str]) -> list[tuple[str, str]]:
    """How other programs write a category that is a flag or a whole number."""
    whole = [value for value in held if value.removeprefix("-").isdecimal()]
    forms = [(value + zeros, value) for value in whole for zeros in (".0", ".00", ",0", ",00")]
    truths = {value: FLAGS[likeness(value)] for value in held if likeness(value) in FLAGS}
    # Elsewhere `N` may be North. Only "true" and "false" can mean nothing else.
    is_boolean = len(truths) == len(held) and not {"true", "false"}.isdisjoint(held)
    for word in FLAGS if is_boolean else ("true", "false"):
        same = [value for value, truth in truths.items() if truth == FLAGS[word]]
        # A card holds a boolean column's `true` and `1` in one bin.
        if len(same) == 1 or set(same) in ({"true", "1"}, {"false", "0"}):
            forms.append((word, max(same)))
    return forms


def _lower_ascii(text: str) -> str:
    return text.encode().lower().decode()
