"""What applicants add up to, with observed and inferred outcomes apart, and the strategy table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scorewright.core.evaluation.tally import sum_by
from scorewright.core.storable import Array
from scorewright.core.values.weights import Floats, Mask


class Stakes(NamedTuple):
    """What a good earns and a bad costs, for each unit of exposure."""

    gain: float
    loss: float


@dataclass(frozen=True)
class Amounts:
    """Weighted sums, one for each applicant or group. A rate with no one in it is NaN."""

    rows: Array
    applicants: Array
    goods: Array
    bads: Array
    inferred_goods: Array
    inferred_bads: Array
    good_exposure: Array
    bad_exposure: Array
    inferred_good_exposure: Array
    inferred_bad_exposure: Array
    exposure_at_risk: Array  # Exposure x PD, whatever the outcome was.

    @classmethod
    def of_applicants(
        cls, weights: Floats, labels: Floats, rejected: Mask, pds: Floats, exposure: Floats
    ) -> Self:
        """A reject with no label counts as a bad by its PD, and as a good by the rest.

        Some accepts never take the loan or end indeterminate. Rejects are taken to do so as often,
        or they would weigh more in a bad rate than the accepts beside them.
        """
        labelled = ~np.isnan(labels)
        accepted = weights[~rejected].sum()
        resolved = weights[labelled & ~rejected].sum() / accepted if accepted else 1.0
        inferred = weights * (rejected & ~labelled) * resolved
        outcomes = (
            weights * (labels == 0),
            weights * (labels == 1),
            inferred * (1 - pds),
            inferred * pds,
        )
        at_risk = (weights * labelled + inferred) * pds * exposure
        exposures = (outcome * exposure for outcome in outcomes)
        return cls(*(np.ones(len(weights)), weights, *outcomes, *exposures, at_risk))

    def each(self, change: Callable[[Floats], Floats]) -> Self:
        return type(self)(*map(change, vars(self).values()))

    def at(self, places: Any) -> Self:
        return self.each(lambda amount: amount[places])

    def by(self, groups: NDArray[Any], count: int) -> Self:
        numbers = groups.astype(np.intp, copy=False)
        return self.each(lambda amount: sum_by(numbers, amount, count))

    def total(self, among: Mask) -> Self:
        # Unlike a dot product, einsum adds in one order whatever the number of threads.
        counted = among.astype(np.float64)
        return self.each(lambda amount: np.einsum("i,i", amount, counted))

    @property
    def is_observed(self) -> Mask:
        return self.goods + self.bads > 0

    @property
    def is_inferred(self) -> Mask:
        return self.inferred_goods + self.inferred_bads > 0

    @property
    def has_inferred(self) -> bool:
        return bool(self.is_inferred.any())

    @property
    def all_goods(self) -> Floats:
        return self.goods + self.inferred_goods

    @property
    def all_bads(self) -> Floats:
        return self.bads + self.inferred_bads

    @property
    def observed_bad_rate(self) -> Floats:
        return ratio(self.bads, self.goods + self.bads)

    @property
    def inferred_bad_rate(self) -> Floats:
        return ratio(self.inferred_bads, self.inferred_goods + self.inferred_bads)

    @property
    def bad_rate(self) -> Floats:
        """Observed and inferred together."""
        return ratio(self.all_bads, self.all_goods + self.all_bads)

    def observed_profit(self, stakes: Stakes) -> Floats:
        return stakes.gain * self.good_exposure - stakes.loss * self.bad_exposure

    def inferred_profit(self, stakes: Stakes) -> Floats:
        return stakes.gain * self.inferred_good_exposure - stakes.loss * self.inferred_bad_exposure

    def profit(self, stakes: Stakes) -> Floats:
        return self.observed_profit(stakes) + self.inferred_profit(stakes)

    def expected_loss(self, stakes: Stakes) -> Floats:
        return stakes.loss * self.exposure_at_risk


@dataclass(frozen=True)
class Strategy:
    """Who is approved with each score that occurs as the cut-off, lowest first."""

    cutoffs: Array
    approved: Amounts
    everyone: float

    @classmethod
    def of(cls, scores: ArrayLike, amounts: Amounts) -> Self:
        cutoffs, places = np.unique(np.asarray(scores, dtype=np.float64), return_inverse=True)
        by_score = amounts.by(places, len(cutoffs))
        above = by_score.each(lambda amount: amount[::-1].cumsum()[::-1])
        possible = np.isfinite(cutoffs)
        return cls(cutoffs[possible], above.at(possible), above.applicants[:1].sum())

    def at(self, places: list[int]) -> Self:
        return type(self)(self.cutoffs[places], self.approved.at(places), self.everyone)

    @property
    def approval_rate(self) -> Floats:
        return self.approved.applicants / self.everyone

    def place_of(self, cutoff: float) -> int:
        """The row that approves the same applicants. Past the end if that is nobody."""
        return int(np.searchsorted(self.cutoffs, cutoff))

    def steps(self, most: int, fewest_rows: int) -> list[int]:
        """At most that many rows, about evenly spaced in approvals, and none too close to show."""
        rows, rate = self.approved.rows, self.approval_rate
        wanted = rate[0] * (1 - np.arange(1, most) / most)
        kept = [0]
        for place in (np.searchsorted(-rate, -wanted + 1e-9, side="right") - 1).tolist():
            if min(rows[kept[-1]] - rows[place], rows[place]) >= fewest_rows:
                kept.append(place)
        return kept


def ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    """NaN where the whole is 0."""
    return np.asarray(np.divide(part, np.where(np.equal(whole, 0), np.nan, whole)))
