"""How a table is read for a card."""

from scorewright.core.card.card import Card
from scorewright.core.card.conditions import cuts_of
from scorewright.intake.cells import ColumnSpec

_LARGEST_FRACTION = 2


def card_specs(card: Card) -> dict[str, ColumnSpec]:
    """How each column that the card reads must be read."""
    unread = {name for source in card.sources if source.state == "down" for name in source.columns}
    held, constants = card.categories, card.constants
    cuts: dict[str, list[float]] = {name: [] for name in card.inputs}
    for each in (each for part in card.parts.values() for each in part.characteristics):
        cuts[each.name] += cuts_of(each.conditions)
    flags, specs = set(card.compared_with(bool)) - set(card.names), {}
    for name, column in card.input_columns.items():
        sizes = cuts[name] or [each for each in constants.get(name, ()) if isinstance(each, float)]
        specs[name] = ColumnSpec(
            "flag" if name in flags else column.kind,
            listed=tuple(held[name]),
            may_be_fraction=bool(sizes) and max(map(abs, sizes)) <= _LARGEST_FRACTION,
            missing=column.missing,
            percent=column.percent,
        )
    return {name: spec for name, spec in specs.items() if name not in unread}
