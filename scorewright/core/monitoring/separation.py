"""Whether a characteristic still tells goods from bads on the card's bins."""

import math
from typing import Self

import numpy as np
import polars as pl

from scorewright.core.evaluation.bivariate import BinCounts, count_cells
from scorewright.core.monitoring.alerts import p_value_below_zero
from scorewright.core.monitoring.rows import BAD, bin_column, binned_rows, label_column
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats, effective_size


class Separation(Value):
    """`gap` is the goods' mean of the card's WOE less the bads'.

    It equals the IV while the pattern holds and is negative once it reverses. Unlike the IV, it is
    not raised by noise and has a standard error, so changes are tested on it.
    """

    iv: float
    gap: float
    gap_se: float

    @classmethod
    def of(cls, labelled: pl.DataFrame, name: str, woe: tuple[float, ...]) -> Self | None:
        labelled = binned_rows(labelled, name)
        labels = labelled[label_column(BAD)].cast(pl.Int64).to_numpy()
        codes, weights = labelled[bin_column(name)].to_numpy(), labelled["weight"].to_numpy()
        counts = BinCounts.of_cells(count_cells(codes, len(woe), labels, 2, weights))
        if (iv := counts.iv) is None:
            return None
        good, good_variance = _mean(woe, counts.goods, effective_size(weights[labels == 0]))
        bad, bad_variance = _mean(woe, counts.bads, effective_size(weights[labels == 1]))
        return cls(iv=iv, gap=good - bad, gap_se=math.sqrt(good_variance + bad_variance))

    def iv_change(self, baseline: "Separation") -> float | None:
        return self.iv / baseline.iv - 1 if baseline.iv else None

    def fall_p_value(self, baseline: "Separation") -> float:
        return p_value_below_zero(self.gap - baseline.gap, math.hypot(self.gap_se, baseline.gap_se))

    @property
    def reversal_p_value(self) -> float:
        return p_value_below_zero(self.gap, self.gap_se)


def _mean(woe: tuple[float, ...], weights: Floats, size: float) -> tuple[float, float]:
    """The weighted mean WOE, and the variance of that mean."""
    mean = float(np.average(woe, weights=weights))
    return mean, float(np.average((np.array(woe) - mean) ** 2, weights=weights)) / size
