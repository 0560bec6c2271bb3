"""Labels that do not come from the card: test lending, and the multi-rule cross."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from scorewright.core.errors import InputError
from scorewright.core.rejects.methods import checked_pds
from scorewright.core.rejects.shares import equal_bands
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats, checked_labels, checked_weights, weighted_mean

MOST_RULES = 16


def draw_test_lending(
    pds: ArrayLike, loss: ArrayLike, budget: float, *, bands: int = 10, seed: int = 0
) -> pl.DataFrame:
    """Pick declined applicants to lend to all the same: as many at random from each score band.

    `loss` is what a bad costs, as one number or one for each applicant. The sum of PD x loss over
    those picked is within `budget`, whichever they are. Gives each applicant's `band` (0 is the
    riskiest), `probability`, `selected`, `weight` (1 / probability, if selected), `expected_loss`.
    """
    pd = checked_pds(pds)
    losses = np.asarray(loss, dtype=np.float64)
    if not len(pd) or losses.shape not in ((), pd.shape) or not (losses >= 0).all():
        raise InputError("Give some applicants, and a loss of zero or more for all or for each.")
    cost, band = pd * losses, equal_bands(-pd, np.ones(len(pd)), bands)
    sizes = np.bincount(band)
    members = [np.flatnonzero(band == number) for number in range(len(sizes))]
    dearest = np.zeros(sizes.max())
    for rows in members:
        dearest[: len(rows)] += np.sort(cost[rows])[::-1]
    loans = int(np.count_nonzero(np.cumsum(dearest) <= budget * (1 + 1e-12)))
    if not loans:
        raise InputError(f"One loan in each band needs a budget of {dearest[0]:,.2f}.")
    generator, selected = np.random.default_rng(seed), np.zeros(len(pd), dtype=bool)
    for rows in members:
        selected[generator.permutation(rows)[:loans]] = True
    probability = np.minimum(loans / sizes, 1)[band]
    return pl.DataFrame(
        {
            "band": band,
            "probability": probability,
            "selected": selected,
            "weight": selected / probability,
            "expected_loss": selected * cost,
        }
    )


class RuleCombination(Value):
    """Applicants who hit just these rules. `precision` is the bad rate of those with an outcome."""

    rules: tuple[str, ...]
    rejects: int
    labelled: int
    precision: float | None


def cross_rules(
    hits: pl.DataFrame, labels: ArrayLike, weights: ArrayLike | None = None, *, min_hits: int = 2
) -> tuple[Floats, tuple[RuleCombination, ...]]:
    """Proxy labels: 1 for a reject that hits at least `min_hits` rules, and NaN for all others.

    `hits` has a boolean column for each rule, in which null is a miss. Keep the rules' variables
    out of the card, or it only learns the rules back.
    """
    if not 1 <= min_hits <= hits.width <= MOST_RULES:
        raise InputError(f"The cross needs from min_hits ({min_hits}) to {MOST_RULES} rules.")
    label, weight = checked_labels(labels, hits.height), checked_weights(weights, hits.height)
    hit = np.array([rule.rename("hit").fill_null(False).to_numpy() for rule in hits], dtype=bool)
    crossed, rejected = np.flatnonzero(hit.sum(axis=0) >= min_hits), np.isnan(label)
    patterns = (1 << np.arange(hits.width)) @ hit[:, crossed]
    order = np.argsort(patterns, kind="stable")
    starts = np.unique(patterns[order], return_index=True)[1]
    combinations = tuple(
        RuleCombination(
            rules=tuple(n for n, on in zip(hits.columns, hit[:, rows[0]], strict=True) if on),
            rejects=int(rejected[rows].sum()),
            labelled=int((~rejected[rows]).sum()),
            precision=weighted_mean(label[rows], weight[rows] * ~rejected[rows]),
        )
        for rows in np.split(crossed[order], starts)[1:]
    )
    proxies = np.full(hits.height, np.nan)
    proxies[crossed[rejected[crossed]]] = 1
    return proxies, combinations
