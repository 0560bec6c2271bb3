"""Labels and sampling weights, checked once on the way into the statistics."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scorewright.core.errors import InputError

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def checked_labels(labels: ArrayLike, rows: int | None = None, *, shares: bool = False) -> Floats:
    """Labels as 1.0 (bad), 0.0 (good) or NaN (no label).

    With `shares`, a value in between is the share of that row's weight that is bad.
    """
    values = _one_per_row(labels, "labels", rows)
    wrong = (values < 0) | (values > 1)
    if not shares:
        wrong |= (values > 0) & (values < 1)
    if wrong.any():
        raise InputError(f"Labels must be 1 (bad), 0 (good) or null; {wrong.sum():,} are not.")
    return values


def checked_weights(weights: ArrayLike | None, rows: int) -> Floats:
    """Finite weights of zero or more, not all zero. Absent weights are ones."""
    if weights is None:
        return np.ones(rows)
    values = _one_per_row(weights, "weights", rows)
    wrong = ~np.isfinite(values) | (values < 0)
    if wrong.any():
        raise InputError(f"{wrong.sum():,} weights are null, negative or infinite.")
    if rows and not values.any():
        raise InputError("All weights are zero.")
    return values


def effective_size(weights: Floats) -> float:
    """Kish's (sum of w)^2 / sum of w^2: the number of equal rows that say as much."""
    squares = float(np.square(weights).sum())
    return float(weights.sum()) ** 2 / squares if squares else 0.0


def weighted_mean(values: Floats | Mask, weights: Floats) -> float | None:
    """Rows of weight 0 may hold anything. None if no row has weight."""
    counted = weights > 0
    return float(np.average(values[counted], weights=weights[counted])) if counted.any() else None


def weighted_quantile(values: ArrayLike, shares: ArrayLike, weights: Floats) -> Floats:
    """For each share, the lowest value with at least that share of the weight at or below it."""
    numbers = np.asarray(values, dtype=np.float64)[weights > 0]
    order = np.argsort(numbers, kind="stable")
    reached = np.cumsum(weights[weights > 0][order])
    # The slack keeps a share that lands exactly on a step from turning on the weights' scale.
    targets = np.asarray(shares, dtype=np.float64) * reached[-1] * (1 - 1e-12)
    return np.asarray(numbers[order[np.searchsorted(reached, targets)]])


def _one_per_row(column: ArrayLike, what: str, rows: int | None) -> Floats:
    try:
        values = np.asarray(column, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"The {what} must be numbers.") from None
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"The {what} must be one column, not of shape {values.shape}.")
    if rows is not None and len(values) != rows:
        raise InputError(f"There are {len(values):,} {what} for {rows:,} rows.")
    return values
