"""The values that a card's bins and conditions name."""

from scorewright.core.card import Card
from scorewright.core.conditions import OneOf
from scorewright.core.predicates import Constant, constants_of
from scorewright.core.segments.routing import Clusters, Conditions


def named_constants(card: Card) -> dict[str, list[Constant]]:
    """By column. A column that is only asked whether it is missing has none."""
    conditions = [*card.policy.conditions, *filter(None, (s.down_when for s in card.sources))]
    found: dict[str, list[Constant]] = {}
    if isinstance(card.segments, Conditions):
        conditions += card.segments.conditions
    elif isinstance(card.segments, Clusters):
        found = {axis.column: [axis.low, axis.mean, axis.high] for axis in card.segments.axes}
    for name, constants in constants_of(conditions).items():
        found[name] = [*found.get(name, ()), *constants]
    return found


def named_categories(card: Card) -> dict[str, list[str]]:
    """By column, the text that any bin or condition names."""
    named = named_constants(card)
    for each in (each for part in card.parts.values() for each in part.characteristics):
        held = (value for c in each.conditions if isinstance(c, OneOf) for value in c.values)
        named[each.name] = [*named.get(each.name, ()), *held]
    return {
        name: list(dict.fromkeys(value for value in values if isinstance(value, str)))
        for name, values in named.items()
    }
