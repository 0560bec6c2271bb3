"""Matching the codes that a user lists, such as `Charged Off` or 1, with a column's values."""

from collections.abc import Iterable, Sequence

_TRUTH = {"true": 1.0, "false": 0.0}


def _meaning(code: object) -> str | float:
    text = " ".join(str(code).split()).casefold()
    try:
        return float(text) if text != "nan" else text
    except ValueError:
        return _TRUTH.get(text, text)


def matching(values: Iterable[str], codes: Sequence[object]) -> list[str]:
    """The values that spell one of the codes, whatever their case or spaces. 1.0 and true are 1."""
    wanted = {_meaning(code) for code in codes}
    return [value for value in values if _meaning(value) in wanted]
