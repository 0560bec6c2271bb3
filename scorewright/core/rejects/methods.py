"""The five methods, on arrays.

Each takes every applicant's PD under the known good/bad card, labels (1 bad, 0 good, null for a
reject) and sampling weights. It gives the labels and weights on which to fit the all good/bad
card. Known labels never change, and with no rejects nothing does.

>>> fuzzy([0.2, 0.2, 0.3], [0, 1, None], uplift=2).labels.tolist()
[0.0, 1.0, 0.6]
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from scorewright.core.errors import InputError
from scorewright.core.evaluation.tally import sum_by
from scorewright.core.rejects.options import USUAL_UPLIFT
from scorewright.core.rejects.shares import equal_bands, lowest
from scorewright.core.value import Value
from scorewright.core.values.weights import (
    Floats,
    Mask,
    checked_labels,
    checked_weights,
    effective_size,
)

USUAL_BAD_SHARE = 0.2
SETTLED = 0.001  # of the rejects' weight, changing label in a round


class InferenceDiagnostics(Value):
    """How a method's run went: its rounds, merges and caps. Shares are of all the weight."""

    rounds: int | None = None
    stop: Literal["settled", "cycle", "round limit"] | None = None
    merged_share: float | None = None  # in bands with no accept
    capped_share: float | None = None  # lost to the cap on weights
    effective_size: float | None = None
    bands_without_bads: int | None = None


@dataclass(frozen=True)
class Inference:
    """A label is the share of the row's weight that is bad, and NaN for a row left unknown."""

    labels: Floats
    weights: Floats
    inferred: Mask
    diagnostics: InferenceDiagnostics = field(default_factory=InferenceDiagnostics)


def hard_cutoff(
    pds: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    bad_share: float = USUAL_BAD_SHARE,
    rest: Literal["unknown", "good"] = "unknown",
) -> Inference:
    """The riskiest `bad_share` of the rejects' weight is bad. Rows tied at the edge share it."""
    pd, label, weight, rejected = _checked(pds, labels, weights)
    return _labelled_bad(_riskiest(pd, weight, rejected, bad_share), label, weight, rest)


def fuzzy(
    pds: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None, *, uplift: float = 1.0
) -> Inference:
    """Each reject is bad with weight p = min(1, uplift x PD), and good with weight 1 - p."""
    pd, label, weight, rejected = _checked(pds, labels, weights)
    return Inference(np.where(rejected, np.minimum(uplift * pd, 1), label), weight, rejected)


def reweighting(
    pds: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    bands: int = 10,
    max_weight: float = 20,
) -> Inference:
    """Each accept weighs (accepts + rejects) / accepts of its band times more, up to `max_weight`.

    `pds` only sets the bands, so the chance of being rejected may take its place. A band with no
    accept joins the nearest safer band that has one, or else the safest that has.
    """
    pd, label, weight, rejected = _checked(pds, labels, weights)
    band = equal_bands(-pd, weight, bands)
    count = int(band.max()) + 1
    everyone, accepts = sum_by(band, weight, count), sum_by(band, weight * ~rejected, count)
    hosts = np.flatnonzero(accepts)
    host = np.minimum(np.searchsorted(hosts, np.arange(count)), len(hosts) - 1)
    factors = sum_by(host, everyone, len(hosts)) / accepts[hosts]
    capped = np.minimum(factors, max_weight)
    raised = np.where(rejected, 0, weight * capped[host][band])
    diagnostics = InferenceDiagnostics(
        merged_share=everyone[accepts == 0].sum() / everyone.sum(),
        capped_share=((factors - capped) * accepts[hosts]).sum() / everyone.sum(),
        effective_size=effective_size(raised),
    )
    return Inference(label, raised, np.zeros_like(rejected), diagnostics)


def parcelling(
    pds: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    uplift: float | Sequence[float] = USUAL_UPLIFT,
    bands: int = 10,
    seed: int | None = None,
) -> Inference:
    """A band's rejects are bad at min(1, uplift x the bad rate of its accepts).

    A band with no bads takes its accepts' mean PD. `uplift` may list one value for each band,
    the riskiest first. With a `seed`, whole rows are drawn as bad in place of fractions of each.
    """
    pd, label, weight, rejected = _checked(pds, labels, weights)
    if np.ndim(uplift) and np.size(uplift) != bands:
        raise InputError(f"Give one uplift, or one for each of the {bands} bands.")
    known = weight * ~rejected
    band = equal_bands(-pd, known, bands)
    accepts, bads, expected = (
        sum_by(band, known * values, 0) for values in (1, np.nan_to_num(label), pd)
    )
    # Where ties have merged bands, the merged band takes the uplift of the first of them.
    first = (bands * (np.cumsum(accepts) - accepts) / accepts.sum() + 1e-9).astype(int)
    uplifts = np.broadcast_to(uplift, bands)[np.minimum(first, bands - 1)]
    rates = np.minimum(uplifts * np.where(bads > 0, bads, expected) / accepts, 1)
    inferred = np.where(rejected, rates[band], label)
    if seed is not None:
        generator = np.random.default_rng(seed % 2**64)
        for number, rate in enumerate(rates):
            rows = generator.permutation(np.flatnonzero(rejected & (band == number)))
            inferred[rows] = np.arange(len(rows)) < int(rate * len(rows) + 0.5 + 1e-9)
    diagnostics = InferenceDiagnostics(bands_without_bads=int(np.count_nonzero(bads == 0)))
    return Inference(inferred, weight, rejected, diagnostics)


def iterative(
    pds: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    refit: Callable[[Inference], Floats],
    bad_share: float = USUAL_BAD_SHARE,
    rest: Literal["unknown", "good"] = "unknown",
    max_rounds: int = 20,
) -> Inference:
    """Hard cutoff, repeated from scratch on the PDs that `refit` gives for the last labels.

    If an earlier labelling recurs, the result is the mean of those in the cycle, and so does not
    depend on where in it the rounds end.
    """
    pd, label, weight, rejected = _checked(pds, labels, weights)
    seen, own = [_riskiest(pd, weight, rejected, bad_share)], weight[rejected]
    diagnostics = InferenceDiagnostics(rounds=max_rounds, stop="round limit")
    for round_ in range(1, max_rounds + 1):
        pd = refit(_labelled_bad(seen[-1], label, weight, rest))
        bad = _riskiest(pd, weight, rejected, bad_share)
        if not own.any() or (own * np.abs(bad - seen[-1])).sum() < SETTLED * own.sum():
            seen, diagnostics = [bad], InferenceDiagnostics(rounds=round_, stop="settled")
            break
        if repeats := [at for at, earlier in enumerate(seen) if np.array_equal(bad, earlier)]:
            seen = [np.mean(seen[repeats[0] :], axis=0)]
            diagnostics = InferenceDiagnostics(rounds=round_, stop="cycle")
            break
        seen.append(bad)
    return replace(_labelled_bad(seen[-1], label, weight, rest), diagnostics=diagnostics)


def _riskiest(pd: Floats, weight: Floats, rejected: Mask, share: float) -> Floats:
    """For each reject, the part of it that is among the riskiest `share`."""
    return lowest(-pd[rejected], weight[rejected], share * float(weight[rejected].sum()))


def _labelled_bad(bad: Floats, label: Floats, weight: Floats, rest: str) -> Inference:
    rejected, labels, weights = np.isnan(label), label.copy(), weight.copy()
    if rest == "good":
        labels[rejected] = bad
    else:
        labels[rejected] = np.where(bad > 0, 1, np.nan)
        weights[rejected] *= bad
    return Inference(labels, weights, rejected & ~np.isnan(labels))


def _checked(
    pds: ArrayLike, labels: ArrayLike, weights: ArrayLike | None
) -> tuple[Floats, Floats, Floats, Mask]:
    pd = checked_pds(pds)
    label, weight = checked_labels(labels, len(pd)), checked_weights(weights, len(pd))
    rejected = np.isnan(label)
    if not weight[~rejected].any():
        raise InputError("No applicant has a label, so there is nothing to infer from.")
    return pd, label, weight, rejected


def checked_pds(pds: ArrayLike) -> Floats:
    pd = np.asarray(pds, dtype=np.float64).ravel()
    if wrong := np.count_nonzero(~((pd >= 0) & (pd <= 1))):
        raise InputError(f"{wrong:,} PDs are null or not between 0 and 1.")
    return pd
