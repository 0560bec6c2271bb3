"""The new card against the old decision or the old score, on the same applicants."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scorewright.core.strategy.amounts import Amounts, Mask, Strategy
from scorewright.core.strategy.applicants import Applicants
from scorewright.core.strategy.rules import CutoffRule, UnmetError, choose

CELLS = ("Both approve", "Swap-in", "Swap-out", "Both decline")
AS_SET = "As set"


class Swap(NamedTuple):
    """`cells` follows `CELLS`. `cutoff` is None where each segment has its own."""

    name: str
    cutoff: int | None
    cells: Amounts

    @property
    def old(self) -> Amounts:
        return self.cells.total(np.array([True, False, True, False]))

    @property
    def new(self) -> Amounts:
        return self.cells.total(np.array([True, True, False, False]))


@dataclass(frozen=True)
class Swaps:
    """`supposed_rate` is set where no old decision is known, so the old score stood in for one."""

    applicants: Applicants
    sets: list[Swap]
    supposed_rate: float | None

    @property
    def gains_on_both(self) -> range:
        """The cut-offs from the old bad rate's up to the old approval rate's. It may be empty."""
        cutoffs = {swap.name: swap.cutoff for swap in self.sets}
        low, high = cutoffs.get("Same bad rate"), cutoffs.get("Same approval rate")
        return range(0) if low is None or high is None else range(low, high + 1)


def cross(amounts: Amounts, old: Mask, new: Mask) -> Amounts:
    return amounts.by(2 * ~new + ~old, len(CELLS))


def swap_sets(applicants: Applicants, approved: Mask, as_set: bool) -> Swaps | None:
    """`approved` is by the card's own cut-offs if `as_set`, and else by one that stands in."""
    supposed = None
    if applicants.old_approved is None:
        known = ~np.isnan(applicants.old_scores)
        applicants, approved = applicants.among(known), approved[known]
        if not approved.any():
            return None
        supposed = applicants.share(applicants.amounts.total(approved))
        applicants = replace(applicants, old_approved=_best_by_old_score(applicants, supposed))
    old = applicants.old_approved
    assert old is not None

    def at(name: str, cutoff: int) -> Swap:
        return Swap(name, cutoff, cross(applicants.amounts, old, applicants.scores >= cutoff))

    sets = [at(name, cutoff) for name, cutoff in _matching_cutoffs(applicants).items()]
    swaps = Swaps(applicants, sets, supposed)
    if len(between := swaps.gains_on_both) > 2:
        sets.append(at("Between them", between[len(between) // 2]))
    if as_set:
        sets.append(Swap(AS_SET, None, cross(applicants.amounts, old, approved)))
    return swaps if sets else None


def _matching_cutoffs(applicants: Applicants) -> dict[str, int]:
    rules = {"Same approval rate": "same_approval_rate", "Same bad rate": "same_bad_rate"}
    found = {}
    for name, by in rules.items():
        try:
            found[name] = choose(CutoffRule(by=by), applicants.strategy, old=applicants.old_rates)
        except UnmetError:
            continue
    return found


def _best_by_old_score(applicants: Applicants, rate: float) -> Mask:
    old = Strategy.of(applicants.old_scores, applicants.amounts)
    return np.asarray(
        applicants.old_scores >= old.cutoffs[np.abs(old.approval_rate - rate).argmin()]
    )
