"""Risk grades: found from a sample, or laid down by a lender's master scale."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from scorewright.core.card.scaling import Scaling
from scorewright.core.errors import InputError
from scorewright.core.evaluation.calibration import CalibrationGroup, groups
from scorewright.core.evaluation.concentration import Concentration, concentration
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.evaluation.tally import Tally
from scorewright.core.strategy.policy import Grade, Policy
from scorewright.core.value import Value


class GradedSample(Value):
    """A sample by grade, safest first. `outcomes` is None for a grade too small to show."""

    weights: tuple[float, ...]
    mean_pds: tuple[float | None, ...]
    outcomes: tuple[CalibrationGroup | None, ...]
    concentration: Concentration | None


def find_grades(tally: Tally, most: int, min_share: float) -> tuple[Grade, ...]:
    """Bands of similar size, merged until none is small and the bad rate falls as scores rise."""
    cuts = tally.equal_cuts(most)
    while len(cuts) and (cut := _cut_to_drop(tally.banded(cuts), min_share)) is not None:
        cuts = np.delete(cuts, cut)
    floors = [*map(int, cuts[::-1]), None]
    return tuple(Grade(name=str(n), lowest_score=floor) for n, floor in enumerate(floors, 1))


def _cut_to_drop(bands: Tally, min_share: float) -> int | None:
    shares = bands.totals / bands.totals.sum()
    # Rounding keeps equal figures from turning on the weights' scale.
    falls = -np.diff(bands.bads / bands.totals).round(12)
    smallest = int(shares.round(12).argmin())
    if shares[smallest] < min_share - 1e-12:
        beside = [cut for cut in (smallest - 1, smallest) if 0 <= cut < len(falls)]
        return min(beside, key=lambda cut: round(shares[cut] + shares[cut + 1], 12))
    return int(falls.argmin()) if falls.min() <= 0 else None


def lowest_score_within(max_pd: float, scaling: Scaling) -> int:
    """The lowest whole score whose PD is at most `max_pd`."""
    return math.ceil(float(scaling.score(max_pd)) - 1e-9)


def with_terms(
    grades: Sequence[Grade], terms: Mapping[str, Mapping[str, float]], declines_below: float
) -> tuple[Grade, ...]:
    """`terms` gives `limit` and `price` by grade. Only a wholly declined grade may lack one."""
    names = [grade.name for grade in grades]
    ceilings = [math.inf, *(grade.lowest_score or 0 for grade in grades[:-1])]
    offered = [name for name, above in zip(names, ceilings, strict=True) if above > declines_below]
    for term, by_grade in terms.items():
        known = f"The grades are {', '.join(names)}."
        if unknown := [name for name in by_grade if name not in names]:
            raise InputError(f"[grades] {term}s: there is no grade '{unknown[0]}'. {known}")
        if by_grade and (lacking := [name for name in offered if name not in by_grade]):
            raise InputError(
                f"[grades] {term}s has none for grade {', '.join(lacking)}, which may be approved."
            )
    return tuple(
        grade.model_copy(update={term: given.get(grade.name) for term, given in terms.items()})
        for grade in grades
    )


def graded(tally: Tally, policy: Policy, scaling: Scaling) -> GradedSample:
    """A grade's PD is the master scale's own where it has one, and else the mean of the card's."""
    stated = np.array([grade.pd for grade in policy.grades], float)[policy.grade_of(tally.scores)]
    pds = np.where(np.isnan(stated), scaling.pd(tally.scores), stated)
    riskiest_first = groups(tally, pds, np.array(policy.grade_cuts, dtype=np.float64))
    found = [riskiest_first.get(band) for band in reversed(range(len(policy.grades)))]
    weights = [group.weight if group else 0.0 for group in found]
    return GradedSample(
        weights=weights,
        mean_pds=[group.mean_pd if group else None for group in found],
        outcomes=[g if g and round(g.size, 6) >= FEWEST_SHOWN else None for g in found],
        concentration=concentration(weights),
    )
