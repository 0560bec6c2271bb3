"""Thinning the goods. Each function gives new weights with the old total, and 0 to a dropped row.

Rows must come in a fixed order, such as that of their ids, and every old weight must be positive.
"""

import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from scorewright.core.threads import single_threaded
from scorewright.core.values.weights import Floats

Indices = NDArray[np.int64]

# k-means costs rows x clusters, so no single run is asked for more clusters than this.
MOST_CLUSTERS = 64
KMEANS_ROUNDS = 10


def random_weights(weights: Floats, wanted: int, seed: int) -> Floats:
    """A simple random sample, each weight multiplied by goods before / goods kept."""
    return stratified_weights(weights, np.zeros(len(weights), dtype=np.int64), wanted, seed)


def stratified_weights(weights: Floats, strata: Indices, wanted: int, seed: int) -> Floats:
    """A random sample of each stratum, in proportion to its rows but of at least one row."""
    _, strata, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(weights)), strata))
    place = np.arange(len(weights)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    kept = np.zeros(len(weights))
    chosen = order[place < np.repeat(_quotas(sizes, wanted), sizes)]
    kept[chosen] = weights[chosen]
    return np.asarray(kept * (np.bincount(strata, weights) / np.bincount(strata, kept))[strata])


def cluster_weights(weights: Floats, points: Floats, wanted: int, seed: int) -> Floats:
    """One real row from each k-means cluster of `points`, carrying its cluster's whole weight.

    The row is drawn in proportion to its weight, which leaves every weighted count unbiased. The
    row nearest the centre would thin the goods' tails, and a card would take the tails for risk.
    """
    clusters = _clusters(weights, points, min(wanted, len(weights)), seed)
    # Of exponential clocks that run at the weights' rates, each rings first in that proportion.
    clocks = np.random.default_rng(seed).exponential(size=len(weights)) / weights
    order = np.lexsort((clocks, clusters))
    found, first = np.unique(clusters[order], return_index=True)
    kept = np.zeros(len(weights))
    kept[order[first]] = np.bincount(clusters, weights)[found]
    return kept


def _quotas(sizes: Indices, wanted: int) -> Indices:
    """Whole shares of `wanted` by largest remainder, the earlier stratum winning a tie."""
    quotas, remainders = np.divmod(sizes * min(wanted, sizes.sum()), sizes.sum())
    quotas[np.argsort(-remainders, kind="stable")[: remainders.sum() // sizes.sum()]] += 1
    return np.asarray(np.maximum(quotas, 1))


def _clusters(weights: Floats, points: Floats, wanted: int, seed: int) -> Indices:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # Rounded, so that a change of the weights' unit cannot tip a row into another cluster.
    relative = (weights / weights.mean()).astype(np.float32).astype(np.float64)
    clusters = np.empty(len(points), dtype=np.int64)
    taken = 0
    # Threads would add in varying order. Identical rows give fewer clusters, which does no harm.
    with single_threaded(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for rows, count in _regions(points, np.arange(len(points)), wanted):
            model = KMeans(
                count, init="random", n_init=1, max_iter=KMEANS_ROUNDS, random_state=seed % 2**32
            )
            clusters[rows] = taken + model.fit(points[rows], sample_weight=relative[rows]).labels_
            taken += count
    return clusters


def _regions(points: Floats, rows: Indices, wanted: int) -> Iterator[tuple[Indices, int]]:
    """Halve the rows along their widest column until each part needs few enough clusters."""
    if wanted <= MOST_CLUSTERS:
        yield rows, wanted
        return
    probe = rows[:: max(1, len(rows) // 2_000)]
    ordered = rows[np.argsort(points[rows, points[probe].var(axis=0).argmax()], kind="stable")]
    lower = wanted // 2
    cut = len(rows) * lower // wanted
    yield from _regions(points, np.sort(ordered[:cut]), lower)
    yield from _regions(points, np.sort(ordered[cut:]), wanted - lower)
