"""What declining the lowest scores would catch. Bad is the positive class."""

from typing import Self

import numpy as np

from scorewright.core.evaluation.tally import Tally, running_shares
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats


class Confusion(Value):
    """Weighted counts. A ratio with nothing to divide by is null."""

    bads_declined: float
    goods_declined: float
    bads_approved: float
    goods_approved: float

    @classmethod
    def at(cls, tally: Tally, cutoff: float) -> Self:
        """A score below the cut-off is declined."""
        declined = tally.scores < cutoff
        return cls(
            bads_declined=tally.bads[declined].sum(),
            goods_declined=tally.goods[declined].sum(),
            bads_approved=tally.bads[~declined].sum(),
            goods_approved=tally.goods[~declined].sum(),
        )

    @property
    def precision(self) -> float | None:
        return _share(self.bads_declined, self.goods_declined)

    @property
    def recall(self) -> float | None:
        return _share(self.bads_declined, self.bads_approved)

    @property
    def false_positive_rate(self) -> float | None:
        return _share(self.goods_declined, self.goods_approved)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.bads_declined, self._wrong)

    @property
    def accuracy(self) -> float | None:
        return _share(self.bads_declined + self.goods_approved, self._wrong)

    @property
    def _wrong(self) -> float:
        return self.goods_declined + self.bads_approved


def precision_recall(tally: Tally) -> tuple[Floats, Floats]:
    """Precision and recall on declining each score that occurs, with all below it."""
    held = tally.totals > 0
    precision = np.cumsum(tally.bads[held]) / np.cumsum(tally.totals[held])
    return precision, tally.bad_curve[1:][held]


def average_precision(tally: Tally) -> float | None:
    """The sum of each step in recall times its precision, with no interpolation."""
    if not tally.has_both_classes:
        return None
    precision, recall = precision_recall(tally)
    return float((np.diff(recall, prepend=0.0) * precision).sum())


def capture_rate(tally: Tally, share: float) -> float | None:
    """The share of all bads within the riskiest `share` of accounts, tied scores pro rata."""
    if not tally.has_both_classes:
        return None
    return float(np.interp(share, running_shares(tally.totals), tally.bad_curve))


def lift(tally: Tally, share: float) -> float | None:
    captured = capture_rate(tally, share)
    return None if captured is None else captured / share


def _share(part: float, rest: float) -> float | None:
    return part / (part + rest) if part + rest else None
