"""Made-up applicants that reach every bin of a card, and what the scorer gives them."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from scorewright.core.card import Card, Characteristic
from scorewright.core.conditions import OneOf, Range, number_text
from scorewright.core.outputs import outputs
from scorewright.core.predicates import Constant
from scorewright.core.strategy.constants import segment_constants

Cell = Constant | None
Probe = tuple[str, dict[str, Cell]]

# Near enough to expose a 4-byte float, and far enough to survive a spreadsheet's 15 digits.
_BESIDE = 1e-12


def probe_cases(card: Card) -> pl.DataFrame:
    """`probe` says what a row tests. The card's inputs follow, then the `expected_` outputs."""
    cells = {c.name: dict(_cells(c)) for c in card.characteristics}
    for name, constants in segment_constants(card.policy).items():
        # A column that is only asked whether it is missing still needs a value that is not.
        cells[name] = cells.get(name, {}) | dict(_around(constants or [0.0] * (name not in cells)))
    usual = {name: next(iter(own.values())) for name, own in cells.items()}
    probes: list[Probe] = [
        (f"{name}: {what}", {name: value})
        for name, own in cells.items()
        for what, value in own.items()
    ]
    probes += _rising_scores(card, cells)
    inputs = pl.DataFrame(
        _typed(name, [changed.get(name, usual[name]) for _, changed in probes]) for name in cells
    )
    expected = outputs(card, inputs, card.assign(inputs), reasons=True).cast({pl.Enum: pl.String})
    labels = pl.Series(_unused("probe", cells), [label for label, _ in probes])
    named = (column.alias(_unused(f"expected_{column.name}", cells)) for column in expected)
    return pl.DataFrame([labels, *inputs, *named])


def _cells(characteristic: Characteristic) -> Iterator[tuple[str, Cell]]:
    conditions = characteristic.conditions
    listed = [value for c in conditions if isinstance(c, OneOf) for value in c.values]
    cuts = [c.low for c in conditions if isinstance(c, Range) and c.low is not None]
    fallback = 0.0 if characteristic.kind == "number" else "a category"
    return _around([*cuts, *listed] or [fallback])


def _around(constants: list[Constant]) -> Iterator[tuple[str, Cell]]:
    """Each value, what lies beside it, and null."""
    for value in constants:
        if isinstance(value, bool):
            yield from {"true": True, "false": False}.items()
        elif isinstance(value, str):
            yield f'"{value}"', value
        else:
            yield f"on {number_text(value)}", value
            step = (abs(value) or 1.0) * _BESIDE
            for side, near in {"below": value - step, "above": value + step}.items():
                yield f"just {side} {number_text(value)}", float(f"{near:.14g}")
    if held := [value for value in constants if isinstance(value, str)]:
        yield "unseen", _unused("never seen", held)
    yield "missing", None


def _rising_scores(card: Card, cells: dict[str, dict[str, Cell]]) -> Iterator[Probe]:
    """From the lowest score to the highest, a bin at a time, through the grades and cut-offs."""
    rungs = {}
    for c in card.characteristics:
        values = list(cells[c.name].values())
        points = (c.bins[code].points for code in c.assign(_typed(c.name, values)))
        rungs[c.name] = [v for _, v in sorted(dict(zip(points, values, strict=True)).items())]
    row = {name: values[0] for name, values in rungs.items()}
    others = {name: list(own.values()) for name, own in cells.items() if name not in rungs}
    steps = [(name, value) for name, values in rungs.items() for value in values[1:]]
    for number, step in enumerate([(), *zip(steps)]):
        row.update(step)
        turns = {name: values[number % len(values)] for name, values in others.items()}
        yield f"rising score, step {number}", row | turns


def _typed(name: str, values: list[Any]) -> pl.Series:
    return pl.Series(name, values, strict=False)


def _unused(name: str, taken: Iterable[str]) -> str:
    folded = {each.casefold() for each in taken}
    while name in folded:
        name += "_"
    return name
