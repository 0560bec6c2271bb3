"""Which months of a history stood known on each day, judged by the rows known on that day alone.

A month is a number here: year * 12 + month.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Days = NDArray[np.datetime64]

# A table with this many events in one month and none in the next has stopped, not gone quiet.
BUSY_MONTH = 30


def month_number(days: Days) -> Integers:
    return days.astype("datetime64[M]").astype(np.int64) + 1970 * 12 + 1


@dataclass(frozen=True)
class Calendar:
    """The number of a history's rows for each month and day of becoming known."""

    months: Integers
    known_on: Days
    rows: Integers

    def latest_known(self, day: np.datetime64, complete: int) -> int:
        """The latest month up to `complete` of which any row had arrived.

        A month that is overdue by the table's own last delay counts as arrived and empty, so that
        a table which has stopped never passes off old months as recent.
        """
        known = (self.known_on <= day) & (self.months <= complete)
        if not known.any():
            return complete
        latest = self.months[known].max()
        arrived = month_number(self.known_on[known & (self.months == latest)]).min()
        delay = max(arrived - latest, 1)
        overdue = month_number(np.array([day]))[0] - delay - 1
        return int(min(complete, max(latest, overdue)))

    def covered(
        self, day: np.datetime64, latest: int, depth: int, start: int | None
    ) -> NDArray[np.bool_]:
        """For months 1 to `depth` back from `latest`: does no event mean that none happened?

        Cover begins at `start`, or else with the first event. It pauses after a busy month for as
        long as the whole table is empty.
        """
        known = (self.known_on <= day) & (self.months <= latest)
        months, position = np.unique(self.months[known], return_inverse=True)
        busy = np.bincount(position, weights=self.rows[known]) >= BUSY_MONTH
        wanted = latest - np.arange(depth)
        if not len(months):
            return np.zeros(depth, bool) if start is None else wanted >= start
        last = np.searchsorted(months, wanted, side="right") - 1
        paused = (last >= 0) & busy[last] & (months[last] != wanted)
        covered: NDArray[np.bool_] = (wanted >= (months[0] if start is None else start)) & ~paused
        return covered
