"""Final decisions that contradict the score, and how the approved ones among them fared.

Rows also hold `deciding_score`, the score behind their `advice`. A referral is no override.
"""

from collections.abc import Iterator, Mapping

import polars as pl

from scorewright.core.evaluation.calibration import jeffreys
from scorewright.core.monitoring.alerts import FAMILY_CHANCE, Alert
from scorewright.core.monitoring.baseline import segments
from scorewright.core.monitoring.limits import AlertLimits
from scorewright.core.monitoring.rows import BAD, group_of, label_column
from scorewright.core.strategy.policy import APPROVE, DECLINE
from scorewright.core.value import Value

# The band just above the cut-off is this share of the accounts that passed it.
MARGINAL_SHARE = 0.1
_ABOVE, _BELOW = pl.col("advice") == APPROVE, pl.col("advice") == DECLINE
_OVERRIDDEN = (_ABOVE & pl.col("rejected")) | (_BELOW & ~pl.col("rejected"))


class OverrideRate(Value):
    """`p_value` is small when the rate is above its `ceiling` by more than chance."""

    rows: int
    overrides: int
    rate: float
    ceiling: float
    p_value: float


class OverridesByGroup(Value):
    by: str
    value: str
    high_side: int
    low_side: int


class DecisionOverrides(Value):
    high_side: OverrideRate | None
    low_side: OverrideRate | None
    parts: tuple[OverridesByGroup, ...]


class OverrideOutcome(Value):
    """Low-side overrides with one reason, or all of them, against the band above the cut-off."""

    reason: str | None
    accounts: int
    bad_rate: float
    mean_pd: float
    marginal_bad_rate: float

    @property
    def ratio(self) -> float | None:
        return self.bad_rate / self.marginal_bad_rate if self.marginal_bad_rate else None


def overrides(
    rows: pl.DataFrame, limits: AlertLimits, by: Mapping[str, str]
) -> DecisionOverrides | None:
    """`by` gives a title to each column to count them by. None without decisions or a cut-off."""
    decided = rows.drop_nulls(["advice", "rejected"])
    if decided.is_empty():
        return None
    overridden = decided.filter(_OVERRIDDEN)
    parts = [
        OverridesByGroup(
            by=title,
            value=value,
            high_side=part["rejected"].sum(),
            low_side=(~part["rejected"]).sum(),
        )
        for title, column in by.items()
        for value, part in segments(overridden, column)
    ]
    return DecisionOverrides(
        high_side=_side(decided.filter(_ABOVE), limits.max_high_side),
        low_side=_side(decided.filter(_BELOW), limits.max_low_side),
        parts=tuple(parts),
    )


def override_alerts(found: DecisionOverrides) -> Iterator[Alert]:
    for name, side in (("high-side", found.high_side), ("low-side", found.low_side)):
        if side and side.rate > side.ceiling and side.p_value < FAMILY_CHANCE / 2:
            message = (
                f"The {name} override rate is {side.rate:.1%}, above its ceiling of "
                f"{side.ceiling:.1%}. Review the reasons with the underwriters."
            )
            yield Alert(check="overrides", subject=name, message=message)


def override_outcomes(matured: pl.DataFrame, reason: str | None) -> list[OverrideOutcome]:
    """`matured` are labelled accounts, so those that the score would decline were overrides."""
    passed, low_side = matured.filter(_ABOVE), matured.filter(_BELOW)
    edge = pl.col("deciding_score").quantile(MARGINAL_SHARE, "lower")
    measures = pl.col(label_column(BAD)), pl.col("pd")
    marginal = group_of(passed.filter(pl.col("deciding_score") <= edge), *measures)
    parts = [(None, low_side), *(segments(low_side, reason) if reason else ())]
    return [
        OverrideOutcome(
            reason=name,
            accounts=part.height,
            bad_rate=group.bad_rate,
            mean_pd=group.mean_pd,
            marginal_bad_rate=marginal.bad_rate,
        )
        for name, part in parts
        if marginal and (group := group_of(part, *measures))
    ]


def _side(rows: pl.DataFrame, ceiling: float) -> OverrideRate | None:
    if (group := group_of(rows, _OVERRIDDEN, pl.lit(ceiling))) is None:
        return None
    return OverrideRate(
        rows=rows.height,
        overrides=rows.filter(_OVERRIDDEN).height,
        rate=group.bad_rate,
        ceiling=ceiling,
        p_value=jeffreys(group),
    )
