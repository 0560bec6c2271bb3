"""The suppliers of a card's data, and the rows for which each is down."""

from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from scorewright.core.card.predicates import IsNull, Predicate, columns_read, joined, matches
from scorewright.core.errors import InputError
from scorewright.core.value import Value

MOST_SOURCES = 4
# A table is taken for an outage once chance would leave it so blank less often than this.
_BLANK_CHANCE = 1e-6


class SourceInputs(Value):
    """`blank_share` of development had none of its `columns`, as applicants with no record do."""

    name: str
    columns: tuple[str, ...] = Field(min_length=1)
    blank_share: float
    down_when: Predicate | None = None
    # What the caller knows of the table being scored.
    state: Literal["down", "up"] | None = None

    @property
    def reads(self) -> list[str]:
        return [*self.columns, *columns_read(*filter(None, [self.down_when]))]

    @property
    def blank(self) -> Predicate:
        return joined("and", [IsNull(column=column) for column in self.columns])

    @property
    def outage(self) -> Predicate | None:
        """The lender's own sign of an outage, or a blank where development never had one."""
        conditions = [self.down_when] if self.down_when else []
        conditions += [] if self.blank_share or self.state == "up" else [self.blank]
        return joined("or", conditions) if conditions else None

    def is_down(self, frame: pl.DataFrame) -> NDArray[np.bool_]:
        if self.state == "down" or self.outage is None:
            return np.full(frame.height, self.state == "down")
        return matches(self.outage, frame).to_numpy()

    def refuse_hidden_outage(self, frame: pl.DataFrame) -> None:
        """One blank row may be an applicant with no record. A table of them may not."""
        if self.state or not self.blank_share:
            return
        served = frame.filter(~self.is_down(frame))
        if self.blank_share**served.height < _BLANK_CHANCE and matches(self.blank, served).all():
            raise InputError(
                f"All {served.height:,} rows lack everything from '{self.name}', as "
                f"{self.blank_share:.1%} did in development. If it is down, say so with --down "
                f"{self.name}. If these applicants truly have no record, use --up {self.name}."
            )
