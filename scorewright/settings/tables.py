"""The lender's tables and the role of each column in them."""

from typing import ClassVar, Self

from pydantic import model_validator

from scorewright.core.values.columns import ColumnType
from scorewright.core.values.months import Month
from scorewright.settings.sources import Source

Codes = tuple[str | bool | int | float, ...]


class RoleSource(Source):
    """A source in which some settings name a column."""

    ROLES: ClassVar[dict[str, ColumnType]] = {}

    def column_types(self) -> dict[str, ColumnType]:
        """Each column that has a role, and how it must be read."""
        named = ((getattr(self, role), column_type) for role, column_type in self.ROLES.items())
        return {column: column_type for column, column_type in named if column is not None}


class Applications(RoleSource):
    """One row per thing to score."""

    ROLES = {
        "id": "key",
        "customer": "key",
        "date": "date",
        "booked": "date",
        "weight": "number",
        "decision": "code",
        "old_score": "number",
    }

    id: str | None = None
    customer: str | None = None
    date: str | None = None
    booked: str | None = None
    weight: str | None = None
    decision: str | None = None
    rejected: Codes = ()
    old_score: str | None = None

    @model_validator(mode="after")
    def _decision_is_whole(self) -> Self:
        if bool(self.decision) != bool(self.rejected):
            raise ValueError("decision and rejected go together: the column, and its declines")
        return self


class Performance(RoleSource):
    """One row per account and month."""

    ROLES = {
        "id": "key",
        "month": "date",
        "dpd": "number",
        "balance": "number",
        "written_off": "flag",
        "closed": "flag",
        "limit": "number",
        "write_off_amount": "number",
        "recovery": "number",
    }

    id: str
    month: str
    dpd: str
    balance: str | None = None
    written_off: str | None = None
    closed: str | None = None
    limit: str | None = None
    write_off_amount: str | None = None
    recovery: str | None = None
    observed_until: Month | None = None


class Events(RoleSource):
    """One row per dated outcome, such as a confirmed fraud, a response or a closure."""

    ROLES = {"id": "key", "customer": "key", "date": "date"}

    id: str | None = None
    customer: str | None = None
    date: str

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if (self.id is None) == (self.customer is None):
            raise ValueError("give either id or customer, the column that says whose event it is")
        return self
