"""The size and calendar of a synthetic portfolio, and what is planted in it."""

from dataclasses import dataclass
from datetime import date
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from scorewright.core.errors import InputError
from scorewright.core.values.months import add_months

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

DRIFT_MONTHS = 3
LONGEST_SPAN = 240


@dataclass(frozen=True)
class PortfolioPlan:
    applications: int
    seed: int = 0
    months: int = 48
    drift: bool = True
    reversal: bool = False

    last_month: ClassVar[date] = date(2024, 12, 1)
    # The truth's bad is this many days past due, by this MOB.
    bad_dpd: ClassVar[int] = 90
    window: ClassVar[int] = 15
    legacy_cutoff: ClassVar[int] = 560
    drifting: ClassVar[str] = "debt_to_income"
    # With `reversal`, this characteristic's trend in this channel opposes that in the others.
    reversing: ClassVar[str] = "months_at_address"
    reversed_channel: ClassVar[str] = "broker"

    def __post_init__(self) -> None:
        if self.applications < 1 or self.seed < 0:
            raise InputError("A synthetic portfolio needs applications, and a seed of 0 or more.")
        if not DRIFT_MONTHS < self.months <= LONGEST_SPAN:
            raise InputError(f"months must be from {DRIFT_MONTHS + 1} to {LONGEST_SPAN}.")

    @property
    def first_month(self) -> date:
        return add_months(self.last_month, 1 - self.months)

    def first_days(self, months: Integers) -> NDArray[np.datetime64]:
        """The date on which each month starts. Month 0 is the first with applications."""
        # Converting each month once is many times faster than converting each row.
        lowest, highest = months.min(initial=0), months.max(initial=0)
        calendar = np.datetime64(self.first_month, "M") + np.arange(lowest, highest + 1)
        return np.asarray(calendar.astype("datetime64[D]")[months - lowest])
