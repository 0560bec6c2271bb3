"""Whether accounts crowd into a few grades."""

import math

import numpy as np
from numpy.typing import ArrayLike

from scorewright.core.value import Value


class Concentration(Value):
    """The Herfindahl index of the grades. `index` is 0 for equal grades, and 1 for just one."""

    grades: int
    herfindahl: float
    variation: float
    index: float

    def rise_p_value(self, baseline: "Concentration") -> float | None:
        """One-sided: small if this is more concentrated than the baseline. Null if even."""
        if self.variation < 1e-12:
            return None
        deviation = self.variation * math.sqrt(0.5 + self.variation**2)
        z = math.sqrt(self.grades - 1) * (self.variation - baseline.variation) / deviation
        return math.erfc(z / math.sqrt(2)) / 2


def concentration(weights: ArrayLike) -> Concentration | None:
    """From the weight in each grade, empty ones included. Null without two grades and a row."""
    held = np.asarray(weights, dtype=np.float64)
    grades = len(held)
    if grades < 2 or not held.any():
        return None
    shares = held / held.sum()
    variation = math.sqrt(grades * np.square(shares - 1 / grades).sum())
    return Concentration(
        grades=grades,
        herfindahl=np.square(shares).sum(),
        variation=variation,
        index=max(1 + math.log((variation**2 + 1) / grades) / math.log(grades), 0.0),
    )
