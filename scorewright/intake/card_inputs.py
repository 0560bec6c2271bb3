"""How a table is read for a card."""

from dataclasses import replace

from scorewright.core.card import Card
from scorewright.core.characteristic import Characteristic
from scorewright.core.conditions import Range
from scorewright.core.constants import named_categories, named_constants
from scorewright.core.predicates import Constant
from scorewright.intake.cells import Need

_LARGEST_FRACTION = 2


def card_needs(card: Card) -> dict[str, Need]:
    """How each column that the card reads must be read."""
    needs: dict[str, Need] = {}
    for each in (each for part in card.parts.values() for each in part.characteristics):
        needs.setdefault(each.name, _need(each))
    for name, constants in named_constants(card).items():
        needs.setdefault(name, _segment_need(constants))
    unread = {name for source in card.sources if source.state == "down" for name in source.columns}
    listed = named_categories(card)
    return {
        name: replace(need, listed=tuple(listed[name]))
        for name, need in needs.items()
        if name not in unread
    }


def _segment_need(constants: list[Constant]) -> Need:
    if not constants or isinstance(constants[0], str):
        return Need("category")
    if isinstance(constants[0], bool):
        return Need("flag")
    return Need(
        "number", may_be_fraction=all(abs(float(c)) <= _LARGEST_FRACTION for c in constants)
    )


def _need(characteristic: Characteristic) -> Need:
    conditions = characteristic.conditions
    if characteristic.kind == "category":
        return Need("category")
    cuts = [abs(c.low) for c in conditions if isinstance(c, Range) and c.low is not None]
    return Need("number", may_be_fraction=bool(cuts) and max(cuts) <= _LARGEST_FRACTION)
