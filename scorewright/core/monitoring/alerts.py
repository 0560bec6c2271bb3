"""Alerts, and the verdict: the most serious action that any of them calls for."""

from collections.abc import Sequence
from typing import Literal, get_args

from scorewright.core.value import Value

# From the mildest. A fault comes last, as it leaves nothing to say about the card.
Verdict = Literal["keep", "watch", "recalibrate", "refit", "rebuild", "fix"]

SIGNIFICANT = 0.05
# Where one check makes many tests every month, they share this chance of a false alarm.
FAMILY_CHANCE = 0.01
# A feed is called broken only where chance would give so empty a month less often than this.
BROKEN_CHANCE = 1e-4


class Alert(Value):
    """`subject` is the characteristic, field or cohort concerned, or else `score`."""

    check: str
    subject: str = "score"
    message: str
    calls_for: Verdict = "watch"


def verdict_of(alerts: Sequence[Alert]) -> Verdict:
    calls: list[Verdict] = ["keep", *(alert.calls_for for alert in alerts)]
    return max(calls, key=get_args(Verdict).index)


def p_value_below_zero(change: float, se: float) -> float:
    """The one-sided z-test that a change is negative. With no standard error, it is exact."""
    from scipy.special import ndtr

    return float(ndtr(change / se) if se else change >= 0)
