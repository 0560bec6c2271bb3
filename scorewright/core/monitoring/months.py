"""Ranges of months, and the month that a file's path shows."""

import re
from datetime import date

from scorewright.core.values.months import add_months, months_between

_MONTH = re.compile(
    r"(?<![0-9])((?:19|20)[0-9]{2})(?:[-_/]?(0[1-9]|1[0-2])(?:[0-3][0-9])?|/month=(0?[1-9]|1[0-2]))"
    r"(?![0-9])",
    re.IGNORECASE,
)


def month_range(first: date, last: date) -> list[date]:
    return [add_months(first, count) for count in range(months_between(first, last) + 1)]


def month_shown(path: str) -> date | None:
    """As in `month=2024-03/`, `year=2024/month=3/` or `a_202403.csv`. None unless just one."""
    found = {date(int(year), int(plain or keyed), 1) for year, plain, keyed in _MONTH.findall(path)}
    return found.pop() if len(found) == 1 else None
