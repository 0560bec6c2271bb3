"""The log of what changed around the card, and the cut-off that was in force on each day."""

import datetime
from collections.abc import Sequence

import polars as pl
from pydantic import Field

from scorewright.core.strategy.policy import APPROVE, DECLINE
from scorewright.core.value import Value


class Event(Value):
    """`cutoff` replaces the card's own from that day. A `permanent` change calls for a rebuild."""

    date: datetime.date
    event: str = Field(min_length=1)
    scope: str = ""
    owner: str = ""
    effect: str = ""
    cutoff: float | None = None
    permanent: bool = False


def decision_at(cutoff: float, score: str = "score") -> pl.Expr:
    """Approve from the cut-off up, and decline below it. Null where there is no score."""
    passes = pl.col(score) >= cutoff
    return pl.when(passes).then(pl.lit(APPROVE)).when(~passes).then(pl.lit(DECLINE))


def advice_in_force(events: Sequence[Event], score: str = "score") -> pl.Expr:
    """The decision in `advice`, unless the log had moved the cut-off by `observed_on`."""
    advice = pl.col("advice")
    for event in sorted(events, key=lambda event: event.date):
        if event.cutoff is not None:
            moved = pl.col("observed_on") >= event.date
            advice = pl.when(moved).then(decision_at(event.cutoff, score)).otherwise(advice)
    return advice
