"""Putting a column on a common scale, for methods that measure distance. NaN stays NaN."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from scorewright.core.values.weights import Floats, checked_weights, weighted_quantile

Method = Literal["min_max", "z", "robust", "rank", "box_cox"]


def standardiser(
    method: Method, values: ArrayLike, weights: ArrayLike | None = None
) -> Callable[[Floats], Floats]:
    """Learn the scale from these values, and give the function that applies it to any."""
    x = np.asarray(values, dtype=np.float64)
    w = checked_weights(weights, len(x))
    counted = np.isfinite(x) & (w > 0)
    x, w = x[counted], w[counted]
    if not len(x) or x.min() == x.max():
        return lambda new: np.where(np.isnan(new), np.nan, 0.0)
    if method == "rank":
        order = np.argsort(x)
        return partial(_rank, x[order], np.r_[0, np.cumsum(w[order])] / w.sum())
    if method == "box_cox":
        shift = 0.0 if x.min() > 0 else 1 - x.min()
        power = box_cox_power(x + shift, w)
        # The transform has no value at or below zero, so new values there take the lowest seen.
        return lambda new: box_cox(np.where(new + shift <= 0, x.min(), new) + shift, power)
    centre, spread = centre_and_spread(method, x, w)
    return lambda new: (new - centre) / spread


def box_cox(values: Floats, power: float) -> Floats:
    from scipy.special import boxcox

    return np.asarray(boxcox(values, power))


def box_cox_power(values: Floats, weights: Floats) -> float:
    """The power of greatest weighted likelihood. scikit-learn's own search takes no weights."""
    from scipy.optimize import minimize_scalar

    # With a geometric mean of 1, the likelihood depends on the variance alone.
    scaled = values / np.exp(np.average(np.log(values), weights=weights))

    def log_variance(power: float) -> float:
        return float(np.log(np.cov(box_cox(scaled, power), aweights=weights, ddof=0)))

    return float(minimize_scalar(log_variance, bounds=(-5, 5), method="bounded").x)


def centre_and_spread(method: Method, x: Floats, w: Floats) -> tuple[float, float]:
    if method == "min_max":
        return x.min(), np.ptp(x)
    if method == "robust":
        low, median, high = weighted_quantile(x, [0.25, 0.5, 0.75], w)
        return median, (high - low) or 1.0
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(x[:, None], sample_weight=w)
    return scaler.mean_[0], scaler.scale_[0]


def _rank(ordered: Floats, reached: Floats, new: Floats) -> Floats:
    below, through = np.searchsorted(ordered, new, "left"), np.searchsorted(ordered, new, "right")
    return np.where(np.isnan(new), np.nan, (reached[below] + reached[through]) / 2)
