"""Delinquency buckets, and choosing the bad threshold from the rolls between them."""

import numpy as np
from numpy.typing import NDArray

from scorewright.core.value import Value

WORST_BUCKET = 7
BUCKETS = tuple(f"M{bucket}" for bucket in range(WORST_BUCKET + 1))
FALLBACK_BUCKET = 4


class BadThreshold(Value):
    bad_dpd: int
    # Null where no bucket met the rule, so that `bad_dpd` is the fall-back.
    bucket: int | None
    # By starting bucket, from M0; null for a bucket that no account was in.
    stays_or_worsens: tuple[float | None, ...]
    reason: str


def first_day(bucket: int) -> int:
    """The fewest days past due in a bucket from M1 on: 61 for M3."""
    return 30 * (bucket - 1) + 1


def choose_threshold(rolls: NDArray[np.float64], months: int, share: float) -> BadThreshold:
    """The lowest bucket that, like every higher one with data, mostly stays or worsens.

    `rolls[i, j]` is the weight that was in bucket i, and in bucket j `months` later.
    """
    stuck = tuple(
        round(float(row[start:].sum() / row.sum()), 12) if row.sum() > 0 else None
        for start, row in enumerate(rolls)
    )
    seen = {start: value for start, value in enumerate(stuck) if start and value is not None}
    recovering = max((start for start, value in seen.items() if value < share), default=0)
    bucket = min((start for start in seen if start > recovering), default=None)
    bad_dpd = first_day(bucket or FALLBACK_BUCKET)

    span = f"{months} month{'s' * (months != 1)}"
    if not seen:
        reason = f"No delinquent account could be followed for {span}, so the rule falls back on"
    elif bucket is None:
        reason = (
            f"Even in M{recovering}, only {seen[recovering]:.1%} of accounts stay or worsen over "
            f"{span}, short of {share:.0%}. No bucket qualifies, so the rule falls back on"
        )
    else:
        below = f", against {seen[recovering]:.1%} of M{recovering}" if recovering else ""
        reason = (
            f"Over {span}, {seen[bucket]:.1%} of accounts in M{bucket} stay or worsen{below}. It "
            f"is the lowest bucket from which all reach {share:.0%}, so the rule picks"
        )
    reason += f" {bad_dpd} or more days past due as bad."
    return BadThreshold(bad_dpd=bad_dpd, bucket=bucket, stays_or_worsens=stuck, reason=reason)
