"""Telling numbers in other units from those of unusual applicants, by a card's ranges alone."""

import numpy as np

from scorewright.core.evaluation.stability import MAJOR_FROM, critical_value, psi
from scorewright.core.monitoring.distribution import BinDistribution, tail_chance
from scorewright.core.monitoring.hits import NEARLY_ALL
from scorewright.core.values.weights import Floats

# Whole numbers land on their cuts only under the exact factor. A currency may have any.
_NAMED = np.array([10, 12, 30, 52, 100, 365, 1e3, 1e6])
_ANY = np.geomspace(3, 1e6, 250)
_FACTORS = np.concatenate([[-1], _NAMED, 1 / _NAMED, _ANY, 1 / _ANY])
# The tail of a skewed amount fits under a factor below this too, but it reaches down to its cut.
_SMALL_FACTOR, _CLEAR_OF_THE_CUT = 10, 1.5
_MISFIT = 2 * MAJOR_FROM
_BETTER_FIT = 10
# Counts and codes have few distinct values, and may lie further from a cut than amounts do.
_FEW_VALUES, _FAR, _FAR_FOR_CODES = 20, 4, 20


def unit_factor(
    values: Floats, cuts: Floats, usual: BinDistribution, chance: float
) -> float | None:
    """What the values seem to have been multiplied by: undoing it gives their usual shares back.

    The youngest or the richest applicants fill an outer range too, but no factor scatters them
    over all the ranges as development was. With one cut, some factor would fit anything.
    """
    if len(cuts) < 2 or not (misfit := _misfit(values, cuts, usual, chance)):
        return None
    ordered, edges = np.sort(values), np.outer(_FACTORS, cuts)
    # A value on a cut must stay on it, whatever the rounding of the product.
    below = np.searchsorted(ordered, edges - np.abs(edges) * 1e-9)
    below[0] = np.searchsorted(-ordered[::-1], cuts)
    counts = np.diff(below, prepend=0, append=len(values))
    distances = np.square(np.sqrt(counts / len(values)) - np.sqrt(usual.shares)).sum(1)
    # Where one range holds most rows, a factor that puts all of them there would fit anything.
    distances[np.count_nonzero(counts, axis=1) < 2] = np.inf
    noise = len(cuts) / len(values)
    # The named factors come first, and one that fits as well as any, but for chance, is taken.
    best = int((distances <= distances.min() + noise / 4).argmax())
    left = (psi(usual.weights, counts[best], (usual.size, len(values))) or 0.0) - noise
    factor = float(_FACTORS[best])
    if distances[best] == np.inf:
        return None
    is_small = 1 / _SMALL_FACTOR < factor < _SMALL_FACTOR
    if is_small and not is_off_scale(values, cuts, usual, chance, _CLEAR_OF_THE_CUT):
        return None
    return factor if left <= min(MAJOR_FROM, misfit / _BETTER_FIT) else None


def rounded(factor: float) -> float:
    """For a message: the usual factor that lies within a tenth, or else two digits."""
    nearest = float(_NAMED[np.abs(np.log(_NAMED / factor)).argmin()])
    return nearest if abs(nearest / factor - 1) < 0.1 else float(f"{factor:.2g}")


def has_few_values(values: Floats) -> bool:
    return len(np.unique(values)) <= _FEW_VALUES


def is_off_scale(
    values: Floats, cuts: Floats, usual: BinDistribution, chance: float, far: float = _FAR
) -> bool:
    """Whether nearly all lie `far` times beyond an outer cut, which honest values stay near."""
    if len(cuts) == 1 and cuts[0] in (0, 0.5, 1):
        return False  # It parts none from some, and says nothing of how much.
    are_codes = has_few_values(values)
    far = _FAR_FOR_CODES if are_codes else far
    for side, cut, share in ((-1, cuts[0], usual.shares[0]), (1, cuts[-1], usual.shares[-1])):
        beyond = side * values > max(side * cut * far, side * cut / far)
        # Zero is zero in any unit, and a code may have either sign.
        beyond &= values * cut > 0 if are_codes else values != 0
        is_rare = tail_chance(int(beyond.sum()), len(values), max(share, chance / 2)) < chance
        if cut and beyond.mean() >= NEARLY_ALL and is_rare:
            return True
    return False


def _misfit(values: Floats, cuts: Floats, usual: BinDistribution, chance: float) -> float | None:
    """The PSI of the values as they stand, if it is large and beyond chance."""
    counts = np.bincount(np.searchsorted(cuts, values, "right"), minlength=len(cuts) + 1)
    found = psi(usual.weights, counts, (usual.size, len(values))) or 0.0
    if found < _MISFIT or found < critical_value(len(counts), usual.size, len(values), chance):
        return None
    return found
