"""Making one card's points from finer cards: by a line, or by a regression on their logits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scorewright.core.binning.prebins import Prebinned
from scorewright.core.binning.sample import Sample
from scorewright.core.card.card import Card
from scorewright.core.card.characteristic import Characteristic
from scorewright.core.card.scaling import Scaling, whole_points
from scorewright.core.fitting.logistic import Design, maximise, summarise
from scorewright.core.fitting.results import Regression
from scorewright.core.values.weights import Floats

# Cards on the way to another have points so fine that only the last rounding matters.
FINE = Scaling(points=0, odds=1, pdo=100_000)


class CombinedCard(NamedTuple):
    card: Card
    regression: Regression


def scaled(cards: Sequence[tuple[Card, float]], intercept: float, scale: Scaling) -> Card:
    """The card for ln(odds) = intercept + the sum of each card's score times its slope."""
    terms = [(each, slope) for card, slope in cards for each in card.characteristics]
    effects = [slope * np.array([bin_.points for bin_ in each.bins]) for each, slope in terms]
    means = [
        np.average(effect, weights=[bin_.weight for bin_ in each.bins])
        for (each, _), effect in zip(terms, effects, strict=True)
    ]
    share = (scale.offset + scale.factor * (intercept + sum(means))) / len(terms)
    characteristics = (
        _with_points(each, share + scale.factor * (effect - mean))
        for (each, _), effect, mean in zip(terms, effects, means, strict=True)
    )
    return Card(scaling=scale, characteristics=tuple(characteristics))


def combine(
    cards: Mapping[str, Card],
    scores: Mapping[str, Floats],
    labels: Floats,
    weights: Floats,
    scale: Scaling,
) -> CombinedCard:
    """A logistic regression on the logits of fine cards. One that would count backwards leaves."""
    rows = np.arange(len(labels))
    sample = Sample.of(Prebinned((), len(labels), {}), labels, weights)
    logits = tuple(-scores[name] / FINE.factor for name in cards)
    design = Design(sample, tuple(cards), (rows,) * len(cards), logits)
    while (slopes := (point := maximise(design)).coefficients[1:]).min() <= 0 and len(slopes) > 1:
        design = design.only(np.delete(design.names, slopes.argmin()).tolist())
    weighed = [
        (cards[n], slope / FINE.factor) for n, slope in zip(design.names, slopes, strict=True)
    ]
    return CombinedCard(scaled(weighed, -point.coefficients[0], scale), summarise(design, point))


def _with_points(characteristic: Characteristic, exact: Floats) -> Characteristic:
    bins = (
        bin_.model_copy(update={"points": int(points)})
        for bin_, points in zip(characteristic.bins, whole_points(exact), strict=True)
    )
    return characteristic.model_copy(update={"bins": tuple(bins)})
