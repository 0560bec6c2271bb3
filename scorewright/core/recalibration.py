"""Moving PDs without changing ranks: new log-odds of bad = intercept + slope x old log-odds.

It works on a card's scale, or on any model's probabilities.
"""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PositiveFloat

from scorewright.core.card.scaling import Scaling, logistic
from scorewright.core.errors import InputError
from scorewright.core.evaluation.tally import Tally
from scorewright.core.monitoring.odds import odds_line
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats, checked_weights

# On this scale a score is the log-odds of good.
_LOG_ODDS = Scaling(points=0, odds=1, pdo=math.log(2))


class Recalibration(Value):
    intercept: float
    slope: PositiveFloat = 1.0

    @classmethod
    def after_undersampling(cls, goods_kept: float) -> Self:
        """For an unweighted fit on all the bads and that share of the goods.

        A fit that weighted the kept goods is at the right level already.
        """
        if not 0 < goods_kept <= 1:
            raise InputError(f"The share of goods kept must be in (0, 1], not {goods_kept}.")
        return cls(intercept=math.log(goods_kept))

    @classmethod
    def to_bad_rate(cls, pds: ArrayLike, bad_rate: float, weights: ArrayLike | None = None) -> Self:
        """The shift of level after which the mean of these PDs is `bad_rate`."""
        if not 0 < bad_rate < 1:
            raise InputError(
                f"A bad rate is a share between 0 and 1, such as 0.04; not {bad_rate}."
            )
        logits = _fittable(pds)
        return cls(intercept=_level(logits, checked_weights(weights, len(logits)), bad_rate))

    @classmethod
    def to_outcomes(
        cls,
        pds: ArrayLike,
        labels: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        level_only: bool = False,
    ) -> Self:
        """By maximum likelihood. Rows with a null label play no part."""
        tally = Tally.of_rows(-_fittable(pds), labels, weights)
        if not tally.has_both_classes or tally.bad_rate is None:
            raise InputError("Recalibrating needs both goods and bads.")
        if level_only:
            return cls(intercept=_level(-tally.scores, tally.totals, tally.bad_rate))
        line = odds_line(tally, _LOG_ODDS)
        if line is None:
            raise InputError(
                "Goods and bads do not overlap in PD, so only the level can be fitted."
            )
        if line.slope <= 0:
            raise InputError(
                "On these outcomes the bad rate does not rise with the PD, so no line can keep "
                "the ranks. The model must be built again."
            )
        return cls(intercept=-line.intercept, slope=line.slope)

    def apply(self, pds: ArrayLike) -> Floats:
        """A PD of 0 or 1 stays as it is, and so does a missing one."""
        logits = _logits(pds)
        return np.where(logits == -np.inf, 0.0, logistic(self.intercept + self.slope * logits))

    def rescale(self, scaling: Scaling) -> Scaling:
        """The scale on which each unchanged score gives its new PD."""
        odds = math.exp(self.slope * math.log(scaling.odds) - self.intercept)
        return Scaling(points=scaling.points, odds=odds, pdo=scaling.pdo / self.slope)


def _logits(pds: ArrayLike) -> Floats:
    bad = np.asarray(pds, dtype=np.float64)
    if wrong := np.count_nonzero((bad < 0) | (bad > 1)):
        raise InputError(f"{wrong:,} PDs are not between 0 and 1.")
    with np.errstate(divide="ignore"):
        return np.log(bad) - np.log1p(-bad)


def _fittable(pds: ArrayLike) -> Floats:
    logits = _logits(pds).ravel()
    if not len(logits):
        raise InputError("There are no PDs to recalibrate.")
    if wrong := np.count_nonzero(~np.isfinite(logits)):
        raise InputError(f"{wrong:,} PDs are missing, 0 or 1, which have no log-odds to fit.")
    return logits


def _level(logits: Floats, weights: Floats, bad_rate: float) -> float:
    from scipy.optimize import brentq

    def excess(shift: float) -> float:
        return float(np.average(logistic(logits + shift), weights=weights)) - bad_rate

    target = math.log(bad_rate / (1 - bad_rate))
    return float(brentq(excess, target - logits.max() - 1, target - logits.min() + 1, xtol=1e-13))
