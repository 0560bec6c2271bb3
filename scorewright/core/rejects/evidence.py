"""Measures of a reject inference method. A high score is safe, and a null label marks a reject."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from scorewright.core.rejects.methods import Inference
from scorewright.core.rejects.shares import highest
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats, checked_labels, checked_weights, weighted_mean


def odds_ratio(inference: Inference) -> float | None:
    """The known good:bad odds over the inferred. From 2 to 4 is plausible, and under 1 is not.

    None unless both goods and bads were inferred.
    """
    known = ~inference.inferred & ~np.isnan(inference.labels)
    seen = weighted_mean(inference.labels, inference.weights * known)
    assumed = weighted_mean(inference.labels, inference.weights * inference.inferred)
    if not seen or not assumed or assumed > 1 - 1e-12:
        return None
    return (1 - seen) / seen * assumed / (1 - assumed)


@dataclass(frozen=True)
class Kickout:
    """Of the accepts that the known card approves, those that a candidate turns away."""

    kicked: Floats  # the part of each
    bads: Floats
    goods: Floats

    @property
    def value(self) -> float | None:
        """The share of bads turned away less that of goods, from -1 to 1. Higher is better."""
        bad, good = weighted_mean(self.kicked, self.bads), weighted_mean(self.kicked, self.goods)
        return None if bad is None or good is None else bad - good

    @property
    def standard_error(self) -> float:
        """With the cut-offs taken as fixed."""
        variance = 0.0
        for weights in (self.bads, self.goods):
            if (centre := weighted_mean(self.kicked, weights)) is not None:
                variance += float(np.square((self.kicked - centre) * weights / weights.sum()).sum())
        return math.sqrt(variance)

    def __sub__(self, other: Self) -> "Kickout":
        """The paired difference between two candidates on one holdout."""
        return Kickout(self.kicked - other.kicked, self.bads, self.goods)


def kickout(
    known_scores: ArrayLike,
    scores: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    approval: float = 0.7,
    match: Literal["volume", "rate"] = "volume",
) -> Kickout:
    """After Kozodoi et al. (2019). It uses no inferred label.

    The known card approves the best `approval` of the accepts. The candidate approves the same
    volume, or the same rate, of accepts and rejects together.
    """
    label = checked_labels(labels)
    weight, accepted = checked_weights(weights, len(label)), ~np.isnan(label)
    own, bad = weight[accepted], label[accepted]
    before = highest(np.asarray(known_scores, float)[accepted], own, approval * own.sum())
    amount = approval * (own if match == "volume" else weight).sum()
    after = highest(np.asarray(scores, float), weight, amount)[accepted]
    kicked = np.maximum(before - after, 0) / np.where(before > 0, before, 1)
    return Kickout(kicked, own * before * bad, own * before * (1 - bad))


class NewlyApproved(Value):
    """A card at the old approval rate: rejects come in, and as many accepts go out."""

    share: float  # of all applicants
    forecast_bad_rate: float | None  # the card's own mean PD for the rejects that come in
    displaced_bad_rate: float | None  # observed, among the accepts that go out


def newly_approved(pds: Floats, labels: Floats, weights: Floats) -> NewlyApproved:
    rejected = np.isnan(labels)
    approved = highest(-pds, weights, float(weights[~rejected].sum()))
    coming, going = weights * approved * rejected, weights * (1 - approved) * ~rejected
    return NewlyApproved(
        share=coming.sum() / weights.sum(),
        forecast_bad_rate=weighted_mean(pds, coming),
        displaced_bad_rate=weighted_mean(labels, going),
    )
