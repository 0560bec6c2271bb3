"""How far a population has moved: PSI on score bands, and CSI on a characteristic's bins."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from scorewright.core.errors import InputError
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats

INVESTIGATE_FROM = 0.1
MAJOR_FROM = 0.25
CHANCE = 0.05


class Stability(Value):
    """A PSI and its critical value. The `filled` bins were empty, and count half a row."""

    psi: float
    critical_value: float
    filled: tuple[int, ...]

    @property
    def reading(self) -> Literal["stable", "too few rows", "investigate", "major shift"]:
        """A shift must pass both a fixed limit and what chance alone gives."""
        if self.psi >= INVESTIGATE_FROM and self.psi > self.critical_value:
            return "major shift" if self.psi >= MAJOR_FROM else "investigate"
        return "too few rows" if self.critical_value > MAJOR_FROM else "stable"


def psi(
    baseline: ArrayLike, current: ArrayLike, sizes: tuple[float, float] | None = None
) -> float | None:
    """The sum of (a - e) x ln(a / e) over two samples' shares of the same bins.

    Give null and unseen values bins of their own. A bin empty on one side counts half a row there.
    With sampling weights, `sizes` are the two effective sizes. Null if a sample is empty.
    """
    pair = _counts(baseline, current)
    if not all(counts.any() for counts in pair):
        return None
    used = (pair[0] > 0) | (pair[1] > 0)
    expected, actual = (
        np.where(counts > 0, counts / counts.sum(), 0.5 / size)[used]
        for counts, size in zip(pair, _sizes(pair, sizes), strict=True)
    )
    return float(((actual - expected) * np.log(actual / expected)).sum())


def stability(
    baseline: ArrayLike,
    current: ArrayLike,
    sizes: tuple[float, float] | None = None,
    chance: float = CHANCE,
) -> Stability | None:
    """`psi`, beside the value that an unchanged population passes with the given chance."""
    value, pair = psi(baseline, current, sizes), _counts(baseline, current)
    if value is None:
        return None
    before, now = pair[0] > 0, pair[1] > 0
    return Stability(
        psi=value,
        critical_value=critical_value(int((before | now).sum()), *_sizes(pair, sizes), chance),
        filled=tuple(np.flatnonzero(before != now).tolist()),
    )


def critical_value(
    bins: int, baseline_size: float, current_size: float, chance: float = CHANCE
) -> float:
    """With no real change, PSI is (1/n + 1/m) x chi-square with bins - 1 degrees of freedom."""
    from scipy.special import chdtri

    quantile = float(chdtri(bins - 1, chance)) if bins > 1 else 0.0
    return (1 / baseline_size + 1 / current_size) * quantile


def _counts(baseline: ArrayLike, current: ArrayLike) -> tuple[Floats, Floats]:
    pair = np.asarray(baseline, dtype=np.float64), np.asarray(current, dtype=np.float64)
    if pair[0].shape != pair[1].shape:
        raise InputError("The two samples must be counted on the same bins.")
    if not all((np.isfinite(counts) & (counts >= 0)).all() for counts in pair):
        raise InputError("Each bin needs a count of zero or more.")
    return pair


def _sizes(pair: tuple[Floats, Floats], sizes: tuple[float, float] | None) -> tuple[float, float]:
    return sizes or (float(pair[0].sum()), float(pair[1].sum()))
