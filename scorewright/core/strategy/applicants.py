"""The applicants that cut-offs are chosen and measured on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scorewright.core.strategy.amounts import Amounts, Strategy, ratio
from scorewright.core.strategy.rules import OldRates
from scorewright.core.values.weights import Floats, Mask


@dataclass(frozen=True)
class Applicants:
    """`old_approved` is the past decision, where there was one. An unknown old score is NaN.

    An applicant whom a rule declines scores minus infinity, and so passes no cut-off. So does
    one who is `referred` whatever the score.
    """

    scores: Floats
    amounts: Amounts
    old_scores: Floats
    old_approved: Mask | None
    referred: Mask | None = None

    def __len__(self) -> int:
        return len(self.scores)

    def among(self, rows: Mask) -> Self:
        if rows.all():
            return self
        places = np.flatnonzero(rows)
        old = None if self.old_approved is None else self.old_approved[places]
        referred = None if self.referred is None else self.referred[places]
        return type(self)(
            self.scores[places], self.amounts.at(places), self.old_scores[places], old, referred
        )

    @cached_property
    def strategy(self) -> Strategy:
        return Strategy.of(self.scores, self.amounts)

    @cached_property
    def old_rates(self) -> OldRates | None:
        if self.old_approved is None:
            return None
        approved = self.amounts.total(self.old_approved)
        return OldRates(self.share(approved), float(approved.bad_rate))

    def share(self, part: Amounts) -> float:
        return float(ratio(part.applicants, self.amounts.applicants.sum()))
