"""Putting a card on the common scale by regressing its groups' ln(odds) on their mean score.

This is least squares on groups. The line of `core.monitoring.odds` is by maximum likelihood.
"""

import numpy as np
from numpy.typing import ArrayLike

from scorewright.core.card.scaling import Scaling
from scorewright.core.evaluation.tally import Tally, sum_by
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats

GROUPINGS = (10, 20, 30)


class OddsLine(Value):
    """ln(odds) = intercept + slope x score, fitted on `groups` groups."""

    intercept: float
    slope: float
    r_squared: float
    groups: int

    def aligned(self, scores: ArrayLike, scale: Scaling) -> Floats:
        log_odds = self.intercept + self.slope * np.asarray(scores, dtype=np.float64)
        return np.asarray(scale.offset + scale.factor * log_odds)


def alignment_line(tally: Tally) -> OddsLine | None:
    """The best fitting of 10, 20 and 30 equal groups. None unless the odds rise with the score."""
    lines = [line_through(*odds_groups(tally, count)) for count in GROUPINGS]
    rising = [line for line in lines if line and line.slope > 0]
    return max(rising, key=lambda line: round(line.r_squared, 9), default=None)


def odds_groups(tally: Tally, count: int) -> tuple[Floats, Floats, Floats]:
    """Mean score, goods and bads of equal groups, with each pure group merged into the next."""
    band = tally.band_of_scores(tally.equal_cuts(count))
    columns = tally.totals * tally.scores, tally.goods, tally.bads
    groups, pending = [], np.zeros(3)
    for sums in np.column_stack([sum_by(band, column, count + 1) for column in columns]):
        pending = pending + sums
        if pending[1:].all():
            groups.append(pending)
            pending = np.zeros(3)
    if groups:
        groups[-1] += pending
    scores, goods, bads = np.reshape(groups, (-1, 3)).T
    return scores / (goods + bads), goods, bads


def line_through(scores: Floats, goods: Floats, bads: Floats) -> OddsLine | None:
    """Least squares, weighted by precision, so that a group with few bads counts for less."""
    if len(scores) < 2:
        return None
    log_odds, precision = np.log(goods / bads), goods * bads / (goods + bads)
    (spread, shared), (_, variance) = np.cov(scores, log_odds, aweights=precision, ddof=0)
    slope = shared / spread
    return OddsLine(
        intercept=np.average(log_odds - slope * scores, weights=precision),
        slope=slope,
        r_squared=shared * slope / variance if variance else 0.0,
        groups=len(scores),
    )
