"""From a column's cells to its bins, by any method and under the same rules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scorewright.core.binning.cuts import UNSUPERVISED, SortedValues
from scorewright.core.binning.greedy import chi_merge_edges, tree_edges
from scorewright.core.binning.optimal import best_edges, span_sums
from scorewright.core.binning.prebins import Prebins
from scorewright.core.binning.sample import Sample
from scorewright.core.binning.woe import information_value, weight_of_evidence
from scorewright.core.card.characteristic import Bin, Characteristic
from scorewright.core.card.conditions import Condition, OneOf, Range, listed_values
from scorewright.core.fitting.options import Overrides
from scorewright.core.threads import map_in_threads
from scorewright.core.values.weights import Floats

Positions = NDArray[np.intp]

# A missing, special or "otherwise" bin with fewer mean weights has its WOE shrunk in proportion.
_TRUSTED_SIZE = 50
# Categories are ordered as if each also held this many rows at the overall bad rate.
_ORDER_PRIOR = 10
# On the chi-square scale, what a turn in the trend must gain to be clearly supported. Noise seldom
# reaches the first despite the search for cuts; a learned shape has had its noise shrunk away.
_TURN_COST = 10.0
_SHAPE_TURN_COST = 1.0
# A bin that follows a learned shape must add this share of its variance, or a chi-square of 1.
_SHAPE_BIN_COST = 0.002


@dataclass(frozen=True)
class Binning:
    """Which bin each cell went to. The counts are by cell, in mean weights."""

    column: Prebins
    bin_of_cell: Positions
    cell_goods: Floats
    cell_bads: Floats

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def goods(self) -> Floats:
        return self.by_bin(self.cell_goods)

    @cached_property
    def bads(self) -> Floats:
        return self.by_bin(self.cell_bads)

    @cached_property
    def ordinary(self) -> int:
        """The number of bins that the rules govern. They come first."""
        return int(self.bin_of_cell[self.column.ordinary])

    @cached_property
    def woe(self) -> Floats:
        goods, bads, exempt = self.goods.copy(), self.bads.copy(), slice(self.ordinary, None)
        if self.column.rules.null_group and self.column.kind == "number":
            goods[exempt], bads[exempt] = goods[exempt].sum(), bads[exempt].sum()
        woe = weight_of_evidence(goods, bads, self.goods.sum(), self.bads.sum())
        woe[exempt] *= np.minimum((goods + bads)[exempt] / _TRUSTED_SIZE, 1)
        return woe

    @cached_property
    def iv(self) -> float:
        return information_value(self.goods, self.bads, self.woe)

    @property
    def missing_rate(self) -> float:
        return float((self.goods[-1] + self.bads[-1]) / (self.goods.sum() + self.bads.sum()))

    @property
    def filled_bins(self) -> int:
        return int(np.count_nonzero(self.goods + self.bads))

    def by_bin(self, by_cell: ArrayLike) -> Floats:
        return np.bincount(self.bin_of_cell, by_cell).astype(np.float64)

    def characteristic(self, points: NDArray[np.int64], mean_weight: float) -> Characteristic:
        column = self.column
        rows = self.by_bin(np.bincount(column.cells, minlength=len(self.bin_of_cell)))
        bins = [
            Bin(
                condition=self._condition(position),
                points=int(points[position]),
                woe=_tidy(self.woe[position]),
                rows=int(rows[position]),
                goods=_tidy(self.goods[position] * mean_weight),
                bads=_tidy(self.bads[position] * mean_weight),
            )
            for position in range(len(rows))
        ]
        overrides = None if column.overrides == Overrides() else column.overrides
        return Characteristic(
            name=column.name, kind=column.kind, bins=tuple(bins), overrides=overrides
        )

    def _condition(self, position: int) -> Condition:
        members = [self.column.conditions[i] for i in np.flatnonzero(self.bin_of_cell == position)]
        first, last = members[0], members[-1]
        if isinstance(first, Range) and isinstance(last, Range):
            return Range(low=first.low, high=last.high)
        if position >= self.ordinary:
            return last
        return OneOf(values=tuple(map(str, listed_values(members))))


@dataclass(frozen=True)
class Shape:
    """A column's effect on the log-odds of good, by cell, for its bins to follow."""

    effect: Floats
    precision: Floats


def bin_columns(sample: Sample) -> list[Binning]:
    columns = sample.table.columns
    counts = zip(columns, map_in_threads(sample.count, columns, sample.table.rows), strict=True)
    return [merge_cells(column, *counted, sample.design_effect) for column, counted in counts]


def merge_cells(
    column: Prebins, goods: Floats, bads: Floats, design_effect: float, shape: Shape | None = None
) -> Binning:
    """The bins with the highest IV, or that follow `shape` best, among those the rules allow."""
    filled = (goods + bads)[: column.ordinary] > 0
    if column.fixed:
        return Binning(column, np.arange(len(goods)), goods, bads)
    merged = np.zeros(len(filled), dtype=np.intp)
    if filled.any():
        if column.kind == "number":
            # An empty cell joins the filled one before it.
            rank = np.maximum(np.cumsum(filled) - 1, 0)
        else:
            rank = _category_ranks(column, goods, bads, shape)
        rank = _proposed(column, rank, goods, bads, design_effect)
        merged = _obeying_rules(column, rank, goods, bads, design_effect, shape)
    if column.kind == "number":
        first_exempt = merged.max() + 1
    else:
        first_exempt = merged[filled].max(initial=-1) + 1
        merged[~filled] = first_exempt  # a category that this sample lacks is "otherwise"
    exempt = first_exempt + np.arange(len(goods) - len(filled))
    return Binning(column, np.concatenate((merged, exempt)), goods, bads)


def _category_ranks(column: Prebins, goods: Floats, bads: Floats, shape: Shape | None) -> Positions:
    """Categories from the safest up. Equals share a rank, as do neighbours if there are many."""
    sizes = (goods + bads)[: column.ordinary]
    if shape is None:
        overall = bads.sum() / (goods + bads).sum()
        risk = (bads[: len(sizes)] + _ORDER_PRIOR * overall) / (sizes + _ORDER_PRIOR)
    else:
        risk = -shape.effect[: len(sizes)]
    risk = risk.round(10)
    levels = np.unique(risk[sizes > 0])
    rank: Positions = np.minimum(np.searchsorted(levels, risk), len(levels) - 1)
    if len(levels) <= column.rules.prebins:
        return rank
    weight = np.bincount(rank, sizes)
    middle = (np.cumsum(weight) - weight / 2) / weight.sum()
    _, coarse = np.unique((middle * column.rules.prebins).astype(int), return_inverse=True)
    return np.asarray(coarse[rank])


def _proposed(
    column: Prebins, rank: Positions, goods: Floats, bads: Floats, design_effect: float
) -> Positions:
    """Coarser ranks, from a method other than "optimal"; the rules can only merge them further."""
    rules = column.rules
    good, bad = _by_rank(rank, goods), _by_rank(rank, bads)
    if rules.method == "chi_merge":
        edges = chi_merge_edges(good / design_effect, bad / design_effect, rules.max_bins)
    elif rules.method == "tree":
        edges = tree_edges(good, bad, rules, float((goods + bads).sum()))
    elif rules.method in UNSUPERVISED and column.kind == "category":
        rates = bad / (good + bad)
        cuts = UNSUPERVISED[rules.method](SortedValues.of(rates, good + bad), rules.max_bins)
        return np.searchsorted(cuts, rates, "right")[rank]
    else:
        return rank
    return _positions(edges)[rank]


def _obeying_rules(
    column: Prebins,
    rank: Positions,
    goods: Floats,
    bads: Floats,
    design_effect: float,
    shape: Shape | None,
) -> Positions:
    def spans(by_cell: Floats) -> Floats:
        return span_sums(_by_rank(rank, by_cell))

    rules, all_goods, all_bads = column.rules, float(goods.sum()), float(bads.sum())
    total, good, bad = all_goods + all_bads, spans(goods), spans(bads)
    woe = weight_of_evidence(good, bad, all_goods, all_bads)
    if shape is None:
        information = all_goods * all_bads / total / design_effect
        worth = information * (good / all_goods - bad / all_bads) * woe
    else:
        centred = shape.effect - np.average(shape.effect, weights=shape.precision)
        explained = spans(shape.precision * centred) ** 2 / (spans(shape.precision) + 1e-12)
        worth = explained - min(_SHAPE_BIN_COST * float(shape.precision @ centred**2), 1)
    slack = 1 - 1e-9
    too_small = good + bad <= rules.min_share * total * slack
    worth[too_small | (bad < rules.min_bad_share * all_bads * slack)] = -np.inf
    trend = rules.trend if column.kind == "number" else "rising"
    turn_cost = _TURN_COST if shape is None else _SHAPE_TURN_COST
    return _positions(best_edges(worth, woe, rules, trend, turn_cost))[rank]


def _by_rank(rank: Positions, by_cell: Floats) -> Floats:
    return np.bincount(rank, by_cell[: len(rank)]).astype(np.float64)


def _positions(edges: list[int]) -> Positions:
    return np.repeat(np.arange(len(edges) - 1), np.diff(edges))


def _tidy(number: float) -> float:
    """Without the last bits, which depend on the weights' scale and the order of a sum."""
    return float(f"{number:.12g}")
