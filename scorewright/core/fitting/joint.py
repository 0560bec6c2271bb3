"""The joint method: every characteristic's bins and points are learned given all the others'.

Columns take turns. Each sees what the rest leave unexplained, by cell; shrinks that to a shape;
cuts the shape into bins under the usual rules; and gives each bin its mean.
"""

from collections.abc import Collection, Sequence

import numpy as np

from scorewright.core.binning.merging import Binning, Positions, Shape, merge_cells
from scorewright.core.binning.sample import Sample, totals
from scorewright.core.card.scaling import logistic
from scorewright.core.fitting.screening import WEAK_IV
from scorewright.core.fitting.shrinkage import EVEN, fit_size_prior, noise_likelihood, shrink
from scorewright.core.threads import row_blocks
from scorewright.core.values.weights import Floats

_MAX_STEP = 1.5  # in log-odds: Newton's step overshoots in a cell far from the current fit
_STALE = 0.3  # root-mean-square movement of the logits after which the curvature is renewed


class JointModel:
    """log-odds of bad = intercept - the sum of each column's effect in the row's cell."""

    def __init__(self, sample: Sample, binnings: Sequence[Binning], noise_columns: int) -> None:
        self.sample = sample
        self.noise = [noise_likelihood(sample.information)] * noise_columns
        self.binnings = {binning.name: binning for binning in binnings}
        self.effects = {b.name: np.zeros(len(b.bin_of_cell)) for b in binnings}
        self.likelihoods = dict.fromkeys(self.binnings, EVEN)
        self.intercept = float(np.log(sample.bad_rate / (1 - sample.bad_rate)))
        self.logits = np.full(sample.table.rows, self.intercept)
        self._renew()

    def learn_bins(self) -> None:
        """Free shapes first, so that no column's cuts are chosen while the others are unfitted."""
        for _ in range(2):
            self._sweep(binned=False)
        for _ in range(2):
            self._sweep(binned=True, recut=True)

    def keep(self, names: Collection[str]) -> None:
        """Drop the other columns, and let these take up what they carried."""
        for name in [name for name in self.binnings if name not in names]:
            self.logits += self.effects.pop(name).take(self.binnings.pop(name).column.cells)
        for _ in range(3):
            self._sweep(binned=True)

    def bin_effects(self, name: str) -> Floats:
        binning = self.binnings[name]
        effects = np.zeros(len(binning.goods))
        effects[binning.bin_of_cell] = self.effects[name]
        return effects

    def _renew(self) -> None:
        pd = logistic(self.logits)
        weights = self.sample.weights / self.sample.design_effect
        self.residuals = weights * (pd - self.sample.labels)
        self.curvature = weights * np.maximum(pd * (1 - pd), 1e-6)
        self.moved = 0.0

    def _sweep(self, *, binned: bool, recut: bool = False) -> None:
        self._renew()
        self.size_prior = fit_size_prior(np.array([*self.likelihoods.values(), *self.noise]))
        for name in self.binnings:
            self._update(name, binned, recut)
            if self.moved > _STALE**2:
                self._renew()

    def _update(self, name: str, binned: bool, recut: bool) -> None:
        binning, old = self.binnings[name], self.effects[name]
        column = binning.column
        precision = totals(column, self.curvature)
        observed = old + totals(column, self.residuals) / np.maximum(precision, 1e-12)
        effect, self.likelihoods[name] = shrink(column, observed, precision, self.size_prior)
        if recut:
            shape = Shape(effect, precision)
            binning = self.binnings[name] = merge_cells(
                column, binning.cell_goods, binning.cell_bads, self.sample.design_effect, shape
            )
        if binned:
            effect = _by_bin(binning, effect, precision)
        effect = np.clip(effect - np.average(effect, weights=precision), *_reach(old, binned))
        level = np.clip(np.average(observed - effect, weights=precision), -_MAX_STEP, _MAX_STEP)
        self.effects[name] = effect
        self.intercept -= float(level)
        step = effect + level - old
        for block in row_blocks(len(self.logits)):
            by_row = step.take(column.cells[block])
            self.logits[block] -= by_row
            self.residuals[block] -= by_row * self.curvature[block]
        self.moved += float(np.average(step**2, weights=precision))


def _reach(old: Floats, binned: bool) -> tuple[Floats, Floats]:
    """How far effects may go in one step. Common bounds keep bins whole and in order."""
    low, high = (old.min(keepdims=True), old.max(keepdims=True)) if binned else (old, old)
    return low - _MAX_STEP, high + _MAX_STEP


def _by_bin(binning: Binning, effect: Floats, precision: Floats) -> Floats:
    """Each bin's mean effect, held to the best of the allowed orders. An empty bin is neutral."""
    weight = binning.by_bin(precision)
    means = binning.by_bin(precision * effect) / np.maximum(weight, 1e-12)
    ruled = np.flatnonzero(weight[: binning.ordinary])
    fits = []
    for order in _allowed_orders(binning, ruled):
        fits.append(means.copy())
        fits[-1][order] = never_falling(means[order], weight[order])
    means = fits[int(np.argmin((np.array(fits) - means) ** 2 @ weight))]
    means[weight == 0] = np.average(means, weights=weight)
    if binning.column.rules.null_group and binning.column.kind == "number":
        null_group = slice(binning.ordinary, None)
        means[null_group] = means[null_group][weight[null_group].argmax()]
    return means[binning.bin_of_cell]


def _allowed_orders(binning: Binning, ruled: Positions) -> list[Positions]:
    """Orders of the bins along which points may not fall: as a rule, only that of their WOE.

    A number whose bad rate barely moves, and turns at that, has no direction to contradict. Like
    a balance beside its limit, it may matter only given the others, and may then run one way.
    """
    woe, column = binning.woe[ruled], binning.column
    by_woe = ruled[np.argsort(woe, kind="stable")]
    turns = column.kind == "number" and len(set(np.sign(np.diff(woe)))) > 1
    left_to_us = column.rules.trend == "auto" and not column.fixed
    if turns and left_to_us and binning.iv < WEAK_IV:
        return [by_woe, ruled, ruled[::-1]]
    return [by_woe]


def never_falling(values: Floats, weights: Floats) -> Floats:
    """Isotonic regression by its max-min formula, which is short and quick for a few bins."""
    if not len(values):
        return values
    later = np.triu(np.ones((len(values), len(values)), dtype=bool))
    sums, sizes = np.cumsum(later * values * weights, axis=1), np.cumsum(later * weights, axis=1)
    means = sums / np.where(later, sizes, 1)
    lowest_from = np.minimum.accumulate(means[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(np.where(later, lowest_from, -np.inf).max(axis=0))
