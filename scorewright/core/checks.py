"""The record of contract rules that passed."""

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
