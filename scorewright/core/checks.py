"""The record of contracts that were kept."""

import re
from collections import Counter

from scorewright.core.value import Value


class Check(Value):
    """One rule, which held on `rows` rows."""

    table: str
    columns: tuple[str, ...]
    rule: str
    rows: int


class Checks(Value):
    passed: tuple[Check, ...] = ()

    def __add__(self, other: "Checks") -> "Checks":
        return Checks(passed=self.passed + other.passed)

    def markdown(self) -> str:
        """A short table: one line for each table that was checked."""
        rules = Counter((check.table, check.rows) for check in self.passed)
        lines = [
            f"| {_as_text(table)} | {rows:,} | {count} |" for (table, rows), count in rules.items()
        ]
        return "\n".join(["| Table | Rows | Rules kept |", "| --- | ---: | ---: |", *lines])


def _as_text(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9 ]", lambda match: f"&#{ord(match[0])};", name)
