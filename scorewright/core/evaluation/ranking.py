"""How well a score ranks: AUC, Gini and KS, their intervals, and the gap between two scores."""

import math

import numpy as np
from numpy.typing import ArrayLike

from scorewright.core.evaluation.tally import Tally, usable_rows
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats

Z_95 = 1.959963984540054

Interval = tuple[float, float]


class Ranking(Value):
    """A score's AUC, Gini and KS, with 95% intervals. Null with too few goods or bads."""

    rows: int
    bads: int
    left_out: int = 0
    bad_rate: float | None = None
    auc: float | None = None
    gini: float | None = None
    ks: float | None = None
    ks_score: float | None = None
    auc_se: float | None = None
    auc_interval: Interval | None = None
    gini_interval: Interval | None = None
    ks_interval: Interval | None = None


class AucComparison(Value):
    """The first score's AUC less the second's, on the same rows. Double it for Gini."""

    difference: float
    se: float
    p_value: float

    @property
    def gini_interval(self) -> Interval:
        return 2 * (self.difference - Z_95 * self.se), 2 * (self.difference + Z_95 * self.se)


def auc(tally: Tally) -> float | None:
    """The chance that a bad scores below a good, ties counting half. Never flipped."""
    if not tally.has_both_classes:
        return None
    bads_below = _dot(tally.goods, tally.bad_curve[:-1]) + _dot(tally.goods, tally.bad_curve[1:])
    return min(bads_below / 2 / float(tally.goods.sum()), 1.0)


def ks(tally: Tally) -> tuple[float, float] | None:
    """The widest gap between the shares of bads and goods at or below a score, and that score."""
    if not tally.has_both_classes:
        return None
    gaps = tally.bad_curve[1:] - tally.good_curve[1:]
    widest = np.abs(gaps, out=gaps).argmax()
    return float(gaps[widest]), float(tally.scores[widest])


def ranking(tally: Tally) -> Ranking:
    counts = Ranking(
        rows=tally.rows, bads=tally.bad_rows, left_out=tally.left_out, bad_rate=tally.bad_rate
    )
    area, widest = auc(tally), ks(tally)
    if area is None or widest is None:
        return counts
    gap, score = widest
    found: dict[str, object] = {"auc": area, "gini": 2 * area - 1, "ks": gap, "ks_score": score}
    if min(tally.good_rows, tally.bad_rows) >= 2:
        se = _standard_error(tally, *_placements(tally))
        low, high = _interval(area, se)
        # The interval of KS takes its score as fixed, so it is a guide where the gap is flat.
        below = (tally.scores <= score).astype(np.float64)
        found |= {
            "auc_se": se,
            "auc_interval": (low, high),
            "gini_interval": (2 * low - 1, 2 * high - 1),
            "ks_interval": _interval(gap, _standard_error(tally, below, below)),
        }
    return counts.model_copy(update=found)


def compare(
    first: ArrayLike, second: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None
) -> AucComparison | None:
    """DeLong's paired test, two-sided, on rows that have both scores. Higher is safer in each."""
    one, other = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    lacking = np.isnan(one) | np.isnan(other)
    one, bad, weight, _ = usable_rows(np.where(lacking, np.nan, one), labels, weights)
    other, *_ = usable_rows(np.where(lacking, np.nan, other), labels, weights)
    if min(np.count_nonzero(bad), np.count_nonzero(~bad)) < 2:
        return None

    def placements(scores: Floats) -> Floats:
        tally = Tally.of_rows(scores, bad, weight)
        of_goods, of_bads = _placements(tally)
        level = np.searchsorted(tally.scores, scores)
        return np.where(bad, of_bads[level], of_goods[level])

    gaps = placements(one) - placements(other)
    difference = float(np.average(gaps[bad], weights=weight[bad]))
    se = math.sqrt(
        sum(_variance(gaps[c], weight[c], weight[c] ** 2, int(c.sum())) for c in (bad, ~bad))
    )
    p_value = math.erfc(abs(difference) / se / math.sqrt(2)) if se else float(difference == 0)
    return AucComparison(difference=difference, se=se, p_value=p_value)


def _placements(tally: Tally) -> tuple[Floats, Floats]:
    """At each score: for a good, the share of bads below it; for a bad, that of goods above."""
    goods, bads = tally.good_curve, tally.bad_curve
    return (bads[:-1] + bads[1:]) / 2, 1 - (goods[:-1] + goods[1:]) / 2


def _standard_error(tally: Tally, of_goods: Floats, of_bads: Floats) -> float:
    return math.sqrt(
        _variance(of_goods, tally.goods, tally.good_squares, tally.good_rows)
        + _variance(of_bads, tally.bads, tally.bad_squares, tally.bad_rows)
    )


def _variance(values: Floats, weights: Floats, squares: Floats, rows: int) -> float:
    """The variance of a mean under sampling weights, whose scale cancels."""
    total = float(weights.sum())
    squared_errors = _dot(squares, (values - _dot(values, weights) / total) ** 2)
    return rows / (rows - 1) * squared_errors / total**2


def _interval(value: float, se: float) -> Interval:
    return max(value - Z_95 * se, 0.0), min(value + Z_95 * se, 1.0)


def _dot(one: Floats, other: Floats) -> float:
    # Not BLAS, whose last bit depends on its number of threads.
    return float(np.einsum("i,i", one, other))
