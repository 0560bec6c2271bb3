"""A population's distribution over fixed bins."""

from collections.abc import Sequence
from math import exp, log
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scorewright.core.evaluation.stability import CHANCE, Stability, stability
from scorewright.core.evaluation.tally import sum_by
from scorewright.core.monitoring.rows import bands_of, bin_column, binned_rows
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats, effective_size


class BinDistribution(Value):
    """Each bin's weight, and the effective number of rows behind them."""

    weights: tuple[float, ...]
    size: float

    @classmethod
    def of(cls, codes: NDArray[Any], bins: int, weights: Floats, size: float | None = None) -> Self:
        """Give the weights' effective `size` where it is already known."""
        size = effective_size(weights) if size is None else size
        return cls(weights=sum_by(codes, weights, bins).tolist(), size=size)

    @classmethod
    def over_bands(cls, rows: pl.DataFrame, cuts: tuple[float, ...]) -> Self:
        return cls.of(bands_of(rows, cuts), len(cuts) + 1, rows["weight"].to_numpy())

    @classmethod
    def over_bins(cls, rows: pl.DataFrame, name: str, bins: int, size: float) -> Self:
        """Over the bins of the characteristic `name`. `size` is the effective size of `rows`."""
        own = binned_rows(rows.select("weight", pl.selectors.by_name(bin_column(name))), name)
        weights, codes = (column.to_numpy() for column in own)
        return cls.of(codes, bins, weights, size if len(own) == len(rows) else None)

    @property
    def shares(self) -> Floats:
        return np.array(self.weights, dtype=np.float64) / float(sum(self.weights) or 1)

    def against(self, baseline: "BinDistribution", chance: float = CHANCE) -> Stability | None:
        return stability(baseline.weights, self.weights, (baseline.size, self.size), chance)

    def points_moved(self, baseline: "BinDistribution", points: Sequence[float]) -> float:
        """The change in mean points. Over all characteristics it adds up to that in mean score."""
        return float(((self.shares - baseline.shares) * points).sum())


def tail_chance(hits: int, rows: int, usual: float) -> float:
    """Chernoff's bound on the chance of so many hits or more. It is exact if every row is one."""
    if hits <= usual * rows:
        return 1.0
    sides = (hits, usual), (rows - hits, 1 - usual)
    return exp(-sum(count * log(count / rows / share) for count, share in sides if count))
