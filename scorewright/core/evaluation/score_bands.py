"""How a score is cut into bands and spoken of. In a tally, a low score is always the risky one."""

import math
from dataclasses import dataclass
from decimal import Decimal
from itertools import count, pairwise
from typing import Self

import numpy as np
import polars as pl

from scorewright.core.card.conditions import number_text
from scorewright.core.evaluation.samples import MOST_BANDS, band_names, round_cuts
from scorewright.core.evaluation.tally import Tally
from scorewright.core.values.weights import Floats, weighted_quantile

# A score with no more values than this is a set of grades, each a band of its own.
MOST_GRADES = 20


@dataclass(frozen=True)
class ScoreBands:
    """`names` are those of the bands between `cuts`, riskiest first."""

    cuts: Floats
    names: list[str]
    title: str = "Score"
    negated: bool = False
    named: bool = False

    @classmethod
    def of_points(cls, tally: Tally) -> Self:
        cuts = round_cuts(tally)
        return cls(cuts, band_names(cuts))

    @classmethod
    def of_names(cls, names: list[str]) -> Self:
        """For a tally of bands numbered from 0."""
        return cls(np.arange(1.0, len(names)), names, "Band", named=True)

    @classmethod
    def of_any(cls, tally: Tally, title: str, negated: bool) -> Self:
        """For a score on any scale. `negated` says that the tally holds its negative."""
        graded = len(tally.scores) <= MOST_GRADES
        cuts = readable(tally.scores[1:]) if graded else _round_steps(tally)
        return cls(cuts, range_names(cuts, negated), title, negated)

    def shown(self, scores: Floats) -> pl.Series:
        if self.named:
            return pl.Series(self.names).gather(scores.astype(np.int64))
        return pl.Series(0.0 - scores if self.negated else scores)

    def below(self, cutoff: float) -> str:
        """Those on the risky side of a cut-off, in words."""
        value = self.shown(np.array([cutoff])).item()
        if self.named:
            return f"bands riskier than {value}"
        return f"scores {'above' if self.negated else 'below'} {value:.6g}"


def range_names(cuts: Floats, negated: bool) -> list[str]:
    """The bands' names on the score's own scale."""
    if not negated or not len(cuts):
        return band_names(cuts)
    edges = [number_text(0.0 - cut) for cut in cuts.tolist()]
    inner = (f"({low}, {high}]" for high, low in pairwise(edges))
    return [f"> {edges[0]}", *inner, f"<= {edges[-1]}"]


def readable(cuts: Floats) -> Floats:
    """Each cut rounded down, by under a hundredth of the way to its nearest neighbour."""
    if len(cuts) < 2:
        return cuts
    gaps = np.diff(cuts)
    nearest = np.minimum([gaps[0], *gaps], [*gaps, gaps[-1]])
    places = (Decimal(1).scaleb(min(math.floor(math.log10(gap)) - 2, 0)) for gap in nearest)
    exact = (Decimal(repr(cut)) for cut in cuts.tolist())
    return np.array(
        [float(math.floor(cut / place) * place) for cut, place in zip(exact, places, strict=True)]
    )


def _round_steps(tally: Tally) -> Floats:
    """Equal steps of 1, 2 or 5 times a power of ten, across all but the outer 1% at each end."""
    low, high = weighted_quantile(tally.scores, [0.01, 0.99], tally.totals).tolist()
    if low == high:
        return np.array([low])
    powers = count(math.floor(math.log10(high - low)) - 2)
    for digit, power in ((digit, power) for power in powers for digit in (1, 2, 5)):
        first, last = (math.floor(end / (digit * 10.0**power)) for end in (low, high))
        if last - first < MOST_BANDS:
            break
    # By way of text, a cut meant as 0.3 is not 3 x 0.1.
    return np.unique([float(f"{n * digit}e{power}") for n in range(first + 1, last + 1)])
