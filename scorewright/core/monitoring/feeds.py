"""What a table held by a given month, and the faults that show in its counts of rows."""

from calendar import monthrange
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import pairwise
from statistics import median

from scorewright.core.monitoring.alerts import Alert
from scorewright.core.portfolio.continuity import ENOUGH_ROWS
from scorewright.core.value import Value
from scorewright.core.values.months import Month, add_months, format_month

USUAL_MONTHS = 3
# Where this many rows are expected to pass a health check, chance does not leave none.
SURELY_SOME = 10
# An extract of applicants' histories thins out towards its end, as fewer of those with a row in a
# month have applied yet: its last month has a third of the rows of the three before.
LEAST_OF_A_HISTORY = 1 / 4
# Weekends and most holidays are shorter.
LONG_GAP_DAYS = 7


class MonthDigest(Value):
    """A table's rows of one month that became known in one month. Undated rows have neither."""

    month: Month | None
    known: Month | None
    rows: int
    digest: str
    day_bits: int = 0  # Bit d is set if a row is dated on day d.
    # The rows that pass each health check, such as having a value in some column.
    passing: dict[str, int] = {}


class Feed(Value):
    """A table's row counts and hashes, month by month."""

    digests: tuple[MonthDigest, ...]

    def as_of(self, first: date | None, last: date) -> "Feed":
        """The rows dated from `first` that were known by the end of `last`."""
        known = (
            each
            for each in self.digests
            if (each.known or last) <= last and (each.month or date.max) >= (first or date.min)
        )
        return Feed(digests=tuple(known))

    @property
    def rows(self) -> int:
        return sum(each.rows for each in self.digests)

    @property
    def months(self) -> set[date]:
        return {each.month for each in self.digests if each.month}

    @property
    def arrivals(self) -> Counter[date]:
        counts: Counter[date] = Counter()
        for each in self.digests:
            if each.known:
                counts[each.known] += each.rows
        return counts

    def longest_gap(self, month: date) -> range:
        """The longest run of days in the month on which no row is dated."""
        bits = [each.day_bits for each in self.digests if each.month == month]
        days = [day for day in range(1, 32) if any(each >> day & 1 for each in bits)]
        edges = [0, *days, monthrange(month.year, month.month)[1] + 1]
        return max((range(before + 1, after) for before, after in pairwise(edges)), key=len)


def health_alerts(name: str, feed: Feed, months: list[date]) -> Iterator[Alert]:
    """Alert on each health check that no row of a month passes, though many did before."""
    arrivals = feed.arrivals
    when = "for" if all(each.month == each.known for each in feed.digests) else "that arrived in"
    for check in dict.fromkeys(check for each in feed.digests for check in each.passing):
        passing: Counter[date] = Counter()
        for each in feed.digests:
            passing[each.known or date.max] += each.passing.get(check, 0)
        for month in (month for month in months if arrivals[month] and not passing[month]):
            # Months without it would let a long outage pass for the usual state.
            earlier = [each for each in arrivals if each < month and passing[each]]
            share = sum(passing[m] for m in earlier) / (sum(arrivals[m] for m in earlier) or 1)
            if share * arrivals[month] >= SURELY_SOME or (share == 1 and arrivals[month] > 1):
                message = (
                    f"No row of {name} {when} {format_month(month)} has {check}, as {share:.0%} "
                    "did before. Look for a renamed or emptied column, or a new spelling."
                )
                yield Alert(check="feed", subject=name, message=message, calls_for="fix")
                break


def shortfall(
    name: str, arrivals: Mapping[date, int], months: list[date], least: float = 1 / 2
) -> Iterator[Alert]:
    """Alert if a steady table has no rows in a month, or under `least` of its usual number."""
    for month in months:
        before = [arrivals.get(add_months(month, -back), 0) for back in range(1, USUAL_MONTHS + 1)]
        rows, usual = arrivals.get(month, 0), median(before)
        # Beyond that share, the fall must be more than chance gives a count of that size.
        if min(before) >= ENOUGH_ROWS and rows < min(usual * least, usual - 4 * usual**0.5):
            message = (
                f"{name} has {rows:,} rows for {format_month(month)}, against {usual:,.0f} in a "
                "usual month. Look for a missing partition or a partial load."
            )
            yield Alert(
                check="feed", subject=name, message=message, calls_for="watch" if rows else "fix"
            )


def missing_days(name: str, feed: Feed, month: date) -> Iterator[Alert]:
    """Alert if a daily table skips a week or more. It only warns, as it may be a holiday."""
    before = [add_months(month, -back) for back in range(1, USUAL_MONTHS + 1)]
    gap, usual_gap = feed.longest_gap(month), max(len(feed.longest_gap(m)) for m in before)
    arrivals = feed.arrivals
    lost = len(gap) * median(arrivals[m] for m in before) / 30
    if arrivals[month] and len(gap) >= max(LONG_GAP_DAYS, 2 * usual_gap) and lost >= ENOUGH_ROWS:
        message = (
            f"{name} has no rows from day {gap[0]} to day {gap[-1]} of {format_month(month)}, "
            f"where about {lost:,.0f} are usual. Look for a missing partition or an early extract."
        )
        yield Alert(check="feed", subject=name, message=message)
