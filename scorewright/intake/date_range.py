"""The months of a table that a run needs."""

import re
from collections.abc import Collection
from datetime import date, timedelta

from scorewright.core.value import Value
from scorewright.core.values.months import add_months

_MONTH = re.compile(
    r"(?<![0-9])((?:19|20)[0-9]{2})(?:[-_/]?(0[1-9]|1[0-2])(?:[0-3][0-9])?|/month=(0?[1-9]|1[0-2]))"
    r"(?![0-9])",
    re.IGNORECASE,
)


class DateRange(Value):
    """Rows that `column` dates outside these months may be left unread. Both ends are included.

    A later row that is read all the same keeps its date and keys, and loses its text, which must
    not bear on a column's type or spelling. Unless `prunes`, every row is read. A row is also later
    if `known_at` is more than `grace_days` after the month `known_by`.
    """

    column: str
    first: date | None = None
    last: date
    prunes: bool = True
    known_at: str | None = None
    known_by: date | None = None
    grace_days: int = 0

    def ends(self) -> dict[str, date]:
        """For each column of dates, the first day that makes a row a later one."""
        known = add_months(self.known_by or self.last, 1) + timedelta(self.grace_days)
        dated = {self.column: add_months(self.last, 1)}
        return {self.known_at: known} | dated if self.known_at else dated

    def partitions(self, labels: Collection[str]) -> dict[str, date]:
        """The files to read, with the month that each path shows. Empty unless that prunes some."""
        shown = {label: month for label in labels if (month := month_shown(label))}
        first = self.first or date.min
        kept = {label: month for label, month in shown.items() if first <= month <= self.last}
        return kept if self.prunes and len(labels) == len(shown) > len(kept) else {}


def month_shown(path: str) -> date | None:
    """As in `month=2024-03/`, `year=2024/month=3/` or `a_202403.csv`. None unless just one."""
    found = {date(int(year), int(plain or keyed), 1) for year, plain, keyed in _MONTH.findall(path)}
    return found.pop() if len(found) == 1 else None
