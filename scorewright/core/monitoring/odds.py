"""The line of ln(good:bad odds) against the score, beside the line that the card was scaled to."""

import math

import numpy as np

from scorewright.core.binning.prebins import Prebinned
from scorewright.core.binning.sample import Sample
from scorewright.core.card.scaling import Scaling, logistic
from scorewright.core.evaluation.ranking import Z_95, Interval
from scorewright.core.evaluation.tally import Tally
from scorewright.core.fitting.logistic import Design, inverse, newton
from scorewright.core.threads import single_threaded
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats

SLOPE_RATIOS = 0.8, 1.2
_MOST_STEPS = 200  # Where goods and bads barely overlap, the best line is very steep.


class ObservedOdds(Value):
    """ln(odds) = intercept + slope x score. `level_shift` is in points, at the score `at`."""

    intercept: float
    slope: float
    actual_pdo: float | None
    slope_ratio: float
    slope_ratio_interval: Interval
    at: float
    level_shift: float
    level_shift_interval: Interval

    @property
    def is_tilted(self) -> bool:
        low, high = self.slope_ratio_interval
        return not SLOPE_RATIOS[0] <= self.slope_ratio <= SLOPE_RATIOS[1] and not low <= 1 <= high

    def is_shifted(self, scaling: Scaling) -> bool:
        low, high = self.level_shift_interval
        return abs(self.level_shift) > scaling.pdo / 2 and not low <= 0 <= high


def odds_line(tally: Tally, scaling: Scaling, at: float | None = None) -> ObservedOdds | None:
    """By logistic regression, with sandwich intervals. `at` is the cut-off, else the mean score.

    None where goods and bads do not overlap in score, since no line then fits best.
    """
    if not tally.has_both_classes:
        return None
    goods, bads = tally.scores[tally.goods > 0], tally.scores[tally.bads > 0]
    if bads.max() <= goods.min() or goods.max() <= bads.min():
        return None
    at = float(np.average(tally.scores, weights=tally.totals)) if at is None else at
    # On this scale the second coefficient is the slope ratio itself.
    (level, ratio), (level_se, ratio_se) = _fit(tally, (tally.scores - at) / scaling.factor)
    shift, slope = scaling.factor * level - (at - scaling.offset), ratio / scaling.factor
    margin = Z_95 * level_se * scaling.factor
    return ObservedOdds(
        intercept=level - slope * at,
        slope=slope,
        actual_pdo=math.log(2) / slope if slope > 0 else None,
        slope_ratio=ratio,
        slope_ratio_interval=(ratio - Z_95 * ratio_se, ratio + Z_95 * ratio_se),
        at=at,
        level_shift=shift,
        level_shift_interval=(shift - margin, shift + margin),
    )


def _fit(tally: Tally, x: Floats) -> tuple[Floats, Floats]:
    """The intercept and slope of ln(odds) on `x`, and their standard errors."""
    rows = np.flatnonzero(tally.totals)
    totals = tally.totals[rows]
    sample = Sample.of(Prebinned((), len(rows), {}), tally.goods[rows] / totals, totals)
    design = Design(sample, ("score",), (rows,), (x,))
    with single_threaded():
        point, _ = newton(design, design.null_coefficients(), 1e-12, steps=_MOST_STEPS)
    good = logistic(point.coefficients[0] + point.coefficients[1] * x)
    influence = np.einsum("ij,jn", inverse(point.information * sample.mean_weight), [x**0, x])
    squares = tally.good_squares * (1 - good) ** 2 + tally.bad_squares * good**2
    return point.coefficients, np.sqrt((influence**2 * squares).sum(axis=1))
