"""The best merge of ordered cells that obeys the bin rules, exactly, by dynamic programming.

Every table here is indexed [start, end], for the bin of cells start to end - 1. A state is the
last bin so far, the number of bins, and the shape of the steps between them.
"""

import numpy as np
from numpy.typing import NDArray

from scorewright.core.binning.woe import signed_index
from scorewright.core.fitting.options import BinningOptions, Trend
from scorewright.core.values.weights import Floats

# A turn in the trend must also gain this share of what the best monotone bins are worth.
_TURN_SHARE = 0.03
_TINY = 1e-9

# Each shape's ways to grow by one bin: (the shape so far, the step in WOE). A rising bad rate is
# a falling WOE.
_GROWTH = {
    "rising": (("rising", -1),),
    "falling": (("falling", 1),),
    "peak": (("rising", 1), ("peak", 1)),
    "valley": (("falling", -1), ("valley", -1)),
    "any": (("any", 1), ("any", -1)),
}
_MONOTONE = ("rising", "falling")
_ONE_TURN = (*_MONOTONE, "peak", "valley")
_SHAPES = {"monotone": _MONOTONE, "one_turn": _ONE_TURN, "auto": _ONE_TURN}


def span_sums(values: Floats) -> Floats:
    """The sum over each span of cells; 0 where end <= start."""
    reached = np.concatenate(([0.0], np.cumsum(values)))
    return np.triu(reached - reached[:, None])


def best_edges(
    worth: Floats, woe: Floats, rules: BinningOptions, trend: Trend, turn_cost: float
) -> list[int]:
    """The edges, from 0 to the number of cells, of the bins with the highest total `worth`.

    `worth` is minus infinity for a bin that is too small. The trend "auto" turns only for a gain
    of `turn_cost`. Ties go to fewer bins, then to a rising trend, then to earlier cuts.
    """
    shapes = _SHAPES.get(trend, (trend,))
    search = _Search(worth, signed_index(woe), rules.min_index_gap, shapes)
    for _ in range(rules.max_bins - 1):
        if not search.grow():
            break
    total, bins, shape = search.best(shapes)
    if trend == "auto":
        plain = search.best(_MONOTONE)
        if total - plain[0] < max(turn_cost, _TURN_SHARE * plain[0]):
            total, bins, shape = plain
    return search.trace(bins, shape) if np.isfinite(total) else [0, len(worth) - 1]


class _Search:
    def __init__(self, worth: Floats, index: Floats, gap: float, shapes: tuple[str, ...]) -> None:
        self.worth, self.index, self.gap = worth, index, max(gap - _TINY, _TINY)
        first = np.full_like(worth, -np.inf)
        first[0] = worth[0]
        self.layers = [dict.fromkeys(shapes, first)]
        self.links = {step: self._link(step * index) for step in (1, -1)}

    def _link(self, index: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Rank the bins that end at each edge, and count how many may precede each next bin.

        Those allowed are then a prefix of the ranking, so a running maximum finds the best one:
        each layer costs cells squared, not cubed.
        """
        size = len(index)
        edges = np.arange(size)
        order = np.argsort(index, axis=0)
        ranking = order * size + edges
        ranked = index.take(ranking).T
        allowed = np.array([ranked[j].searchsorted(index[j] - self.gap, "right") for j in edges])
        return ranking, allowed * size + edges[:, None]

    def grow(self) -> bool:
        """Add a layer with one more bin; False if the rules allow none."""
        last, layer = self.layers[-1], {}
        running = np.full((len(self.worth) + 1, len(self.worth)), -np.inf)
        for shape in last:
            step_from: dict[int, Floats] = {}
            for source, step in _GROWTH[shape]:
                step_from[step] = np.maximum(last[source], step_from.get(step, -np.inf))
            options = []
            for step, totals in step_from.items():
                ranking, prefix = self.links[step]
                np.maximum.accumulate(totals.take(ranking), axis=0, out=running[1:])
                options.append(running.take(prefix))
            layer[shape] = np.maximum(options[0], options[-1]) + self.worth
        self.layers.append(layer)
        return any(totals.max() > -np.inf for totals in layer.values())

    def best(self, shapes: tuple[str, ...]) -> tuple[float, int, str]:
        """The highest total over whole partitions, with its number of bins and its shape."""
        found = (-np.inf, 1, shapes[0])
        for bins, layer in enumerate(self.layers, 1):
            for shape in shapes:
                total = float(layer[shape][:, -1].max())
                if total > found[0] + _TINY:
                    found = (total, bins, shape)
        return found

    def trace(self, bins: int, shape: str) -> list[int]:
        edges = [int(self.layers[bins - 1][shape][:, -1].argmax()), len(self.worth) - 1]
        for layer in reversed(self.layers[: bins - 1]):
            start, end = edges[:2]
            ways = _GROWTH[shape]
            before, after = self.index[:, start], self.index[start, end]
            totals = [
                np.where(step * before <= step * after - self.gap, layer[source][:, start], -np.inf)
                for source, step in ways
            ]
            way, edge = divmod(int(np.argmax(totals)), len(self.worth))
            shape = ways[way][0]
            edges.insert(0, edge)
        return edges
