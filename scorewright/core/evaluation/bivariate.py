"""How a characteristic's bins fare in each sample and period."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scorewright.core.binning.woe import information_value, weight_of_evidence
from scorewright.core.card.characteristic import Characteristic
from scorewright.core.card.conditions import OneOf, Range
from scorewright.core.evaluation.samples import FEWEST_SHOWN, SampleName
from scorewright.core.evaluation.tally import sum_by
from scorewright.core.storable import Array
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats

_ONE_SIDED_Z_95 = 1.6448536269514722


@dataclass(frozen=True)
class BinCounts:
    """For each bin: rows, and sums of the goods' weights, the bads', and all squared weights."""

    rows: Array
    goods: Array
    bads: Array
    squares: Array

    @classmethod
    def of_cells(cls, cells: Floats) -> Self:
        """From one sample or period of `count_cells`."""
        (good_rows, bad_rows), (goods, bads), (good_squares, bad_squares) = cells
        return cls(good_rows + bad_rows, goods, bads, good_squares + bad_squares)

    @property
    def totals(self) -> Floats:
        return self.goods + self.bads

    @property
    def shares(self) -> Floats:
        return self.totals / (self.totals.sum() or 1.0)

    @property
    def bad_rates(self) -> Floats:
        """NaN for an empty bin."""
        return self.bads / np.where(self.totals > 0, self.totals, np.nan)

    @property
    def effective_size(self) -> float:
        return float(self.totals.sum() ** 2 / (self.squares.sum() or 1.0))

    @property
    def woe(self) -> Floats:
        """NaN if the sample lacks goods or bads."""
        if not (self.goods.any() and self.bads.any()):
            return np.full(len(self.rows), np.nan)
        mean_weight = self.totals.sum() / self.rows.sum()
        goods, bads = self.goods / mean_weight, self.bads / mean_weight
        return weight_of_evidence(goods, bads, goods.sum(), bads.sum())

    @property
    def iv(self) -> float | None:
        woe = self.woe
        return None if np.isnan(woe).any() else information_value(self.goods, self.bads, woe)

    def shown(self, values: Floats) -> Floats:
        """The bins' values, with NaN where a bin has too few rows to show."""
        return np.where(self.rows >= FEWEST_SHOWN, values, np.nan)

    def is_riskier(self, one: int, other: int) -> bool:
        """Whether bin `one` has the higher bad rate, by a one-sided test at 5%."""
        pair = [one, other]
        if not self.totals[pair].all():
            return False
        pooled = self.bads[pair].sum() / self.totals[pair].sum()
        variance = pooled * (1 - pooled) * (self.squares[pair] / self.totals[pair] ** 2).sum()
        gap = self.bad_rates[one] - self.bad_rates[other]
        return bool(gap > _ONE_SIDED_Z_95 * math.sqrt(variance))


class CharacteristicResults(Value):
    """A characteristic's bins in each period, and in each sample with rows, development first."""

    characteristic: Characteristic
    samples: dict[SampleName, BinCounts]
    periods: dict[str, BinCounts]
    period_unit: str

    @property
    def used(self) -> NDArray[np.bool_]:
        """For each bin, whether any sample has a row in it."""
        return np.asarray(np.any([counts.rows for counts in self.samples.values()], axis=0))

    @property
    def ivs(self) -> dict[SampleName, float | None]:
        """Development's is the card's own, so that the report gives one figure for it."""
        ivs = {sample: counts.iv for sample, counts in self.samples.items()}
        ivs["development"] = self.characteristic.iv
        return ivs


def count_cells(
    codes: NDArray[Any], bins: int, groups: NDArray[np.int64], count: int, weights: Floats
) -> Floats:
    """Rows, weights and squared weights (axis 0) by group (axis 1) and bin (axis 2)."""
    cells = groups * bins + codes
    sums = [sum_by(cells, each, count * bins) for each in (np.sign(weights), weights, weights**2)]
    return np.reshape(sums, (3, count, bins))


def reversals(characteristic: Characteristic, counts: BinCounts) -> list[tuple[int, int]]:
    """Neighbouring bins where the one with more points proves significantly the riskier."""
    bins = characteristic.bins
    if characteristic.kind == "number":
        order = [i for i, bin_ in enumerate(bins) if isinstance(bin_.condition, Range)]
    else:
        grouped = [i for i, bin_ in enumerate(bins) if isinstance(bin_.condition, OneOf)]
        order = sorted(grouped, key=lambda i: bins[i].points)
    pairs = [sorted(pair, key=lambda i: -bins[i].points) for pair in pairwise(order)]
    return [
        (safer, riskier)
        for safer, riskier in pairs
        if bins[safer].points > bins[riskier].points and counts.is_riskier(safer, riskier)
    ]
