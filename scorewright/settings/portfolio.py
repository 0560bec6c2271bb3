"""How the booked accounts are analysed: `[portfolio]`."""

from typing import Annotated, Literal

from pydantic import Field

from scorewright.core.value import Value


class Portfolio(Value):
    # Each is the first day past due that counts. The bad threshold is always drawn too.
    levels: tuple[Annotated[int, Field(ge=1, le=10_000)], ...] = Field((31, 61, 91), max_length=8)
    period: Literal["month", "quarter"] = "quarter"
    # Columns of the applications: one to compare vintages by, and the amount lent.
    by: tuple[str, ...] = ()
    principal: str | None = None
    roll_months: int = Field(6, ge=1, le=60)
    # A bucket is bad once this share of it stays or worsens.
    roll_share: float = Field(0.7, gt=0, le=1)
    fpd_days: int = Field(30, ge=0, le=180)
    first_due_mob: int = Field(1, ge=0, le=60)
