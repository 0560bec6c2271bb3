"""Cutting scored rows by weight. A low score is risky, and rows that tie are treated alike."""

import numpy as np
from numpy.typing import NDArray

from scorewright.core.evaluation.tally import Tally
from scorewright.core.values.weights import Floats

Positions = NDArray[np.intp]


def lowest(scores: Floats, weights: Floats, amount: float) -> Floats:
    """The part of each row that lies within the lowest-scoring `amount` of weight."""
    if amount <= 0 or not weights.any():
        return np.zeros(len(scores))
    tally = _tally(scores, weights)
    reached = np.cumsum(tally.totals)
    last = min(int(np.searchsorted(reached, amount * (1 - 1e-12))), len(reached) - 1)
    part = 1 - max(reached[last] - amount, 0) / tally.totals[last]
    edge = tally.scores[last]
    return np.asarray(np.where(scores == edge, round(part, 12), scores < edge))


def highest(scores: Floats, weights: Floats, amount: float) -> Floats:
    return lowest(-scores, weights, amount)


def equal_bands(scores: Floats, weights: Floats, bands: int) -> Positions:
    """Each row's band from the riskiest up. Rows of weight 0 have no say in the cuts.

    No band is empty, so ties can leave fewer than were asked for.
    """
    return np.searchsorted(_tally(scores, weights).equal_cuts(bands), scores, side="right")


def evenly(rows: int, most: int) -> Positions:
    """At most that many positions, spread over all the rows."""
    taken = min(rows, most)
    return np.arange(taken) * rows // taken


def _tally(scores: Floats, weights: Floats) -> Tally:
    return Tally.of_rows(scores, np.zeros(len(scores)), weights)
