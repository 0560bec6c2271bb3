"""The values that a card's conditions name."""

from scorewright.core.card import Card
from scorewright.core.predicates import Among, Comparison, Constant, leaves
from scorewright.core.segments.routing import Clusters, Conditions


def named_constants(card: Card) -> dict[str, list[Constant]]:
    """By column. A column that is only asked whether it is missing has none."""
    conditions = [*card.policy.conditions, *filter(None, (s.down_when for s in card.sources))]
    found: dict[str, list[Constant]] = {}
    if isinstance(card.segments, Conditions):
        conditions += card.segments.conditions
    elif isinstance(card.segments, Clusters):
        found = {axis.column: [axis.low, axis.mean, axis.high] for axis in card.segments.axes}
    for leaf in (leaf for condition in conditions for leaf in leaves(condition)):
        named = found.setdefault(leaf.column, [])
        if isinstance(leaf, Comparison | Among):
            named += leaf.values if isinstance(leaf, Among) else [leaf.value]
    return found
