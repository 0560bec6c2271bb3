"""Segments as clusters of standardised numbers, found by scikit-learn and kept as centres."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scorewright.core.errors import InputError
from scorewright.core.segments.routing import Centre, ClusterAxis, Clusters
from scorewright.core.standardise import centre_and_spread
from scorewright.core.threads import single_threaded
from scorewright.core.values.columns import as_numbers
from scorewright.core.values.weights import Floats, weighted_quantile

Method = Literal["k_means", "gaussian_mixture", "mean_shift", "hierarchical", "dbscan"]
Labels = NDArray[np.intp]

COUNTS = range(2, 7)
# Mean shift, Ward, DBSCAN and the silhouette compare every pair of rows.
QUADRATIC_ROWS = 3_000
NEIGHBOURS = 5
SMALLEST_SHARE = 0.02
# A card may hold no applicant's row, so a cluster of any shape is kept as means of many rows.
ROWS_A_CENTRE = 25
MOST_CENTRES = 16
_NOISE = -1


def axes_of(
    frame: pl.DataFrame, weights: Floats, specials: Mapping[str, Sequence[float]]
) -> list[ClusterAxis]:
    """Each column that varies, held to its 1% and 99% quantiles so that no outlier is a cluster."""
    axes = []
    for column in frame:
        values, codes = as_numbers(column), tuple(specials.get(column.name, ()))
        known = np.isfinite(values) & ~np.isin(values, codes) & (weights > 0)
        if not known.any():
            continue
        low, high = weighted_quantile(values[known], [0.01, 0.99], weights[known])
        if low < high:
            found = centre_and_spread("z", values[known].clip(low, high), weights[known])
            mean, spread = _short(np.array(found))
            axes.append(
                ClusterAxis(
                    column=column.name, specials=codes, low=low, high=high, mean=mean, spread=spread
                )
            )
    return axes


def points_of(
    axes: Sequence[ClusterAxis], frame: pl.DataFrame, weights: Floats, seed: int
) -> Floats:
    """The rows as points of equal weight: drawn again by weight, if theirs differ."""
    points = np.column_stack([axis.place(frame) for axis in axes])
    if np.ptp(weights):
        shares = (weights / weights.sum()).round(12)
        rows = np.random.default_rng(seed).choice(len(points), len(points), p=shares / shares.sum())
        return np.asarray(points[rows])
    return points


def segments_by_clusters(
    method: Method,
    axes: Sequence[ClusterAxis],
    points: Floats,
    count: int | None = None,
    radius: float | None = None,
    seed: int = 0,
) -> Clusters:
    """`points` are in random order. `radius` is mean shift's bandwidth, or DBSCAN's reach."""
    counts = [count] if count else [k for k in COUNTS if k < len(np.unique(points, axis=0))] or [2]
    few = points[:QUADRATIC_ROWS]
    with single_threaded():
        if method == "k_means":
            centres = _k_means(points, counts, seed)
        elif method == "gaussian_mixture":
            centres = _gaussians(points, counts, seed)
        elif method == "mean_shift":
            centres = _mean_shift(few, radius, seed)
        else:
            labels = _ward(few, counts) if method == "hierarchical" else _dbscan(few, radius)
            centres = _outline(few, labels, seed)
    return _by_size(method, axes, centres, points)


def _k_means(points: Floats, counts: Sequence[int], seed: int) -> list[Centre]:
    from sklearn.cluster import KMeans

    models = [KMeans(k, n_init=4, random_state=seed).fit(points) for k in counts]
    best = models[_clearest(points, [model.labels_ for model in models])]
    return [Centre(segment=n, at=_short(at)) for n, at in enumerate(best.cluster_centers_)]


def _gaussians(points: Floats, counts: Sequence[int], seed: int) -> list[Centre]:
    from sklearn.mixture import GaussianMixture

    # Without a floor on the variance, a component collapses on one value of a count.
    models = (GaussianMixture(k, reg_covar=0.05, random_state=seed).fit(points) for k in counts)
    best = min(models, key=lambda model: model.bic(points))
    return [
        Centre(
            segment=n,
            at=_short(best.means_[n]),
            whitening=tuple(map(_short, root.T)),
            bonus=round(2 * float(np.log(best.weights_[n]) + np.log(np.diag(root)).sum()), 6),
        )
        for n, root in enumerate(best.precisions_cholesky_)
    ]


def _mean_shift(points: Floats, radius: float | None, seed: int) -> list[Centre]:
    from sklearn.cluster import MeanShift, estimate_bandwidth

    radius = radius or estimate_bandwidth(points, quantile=0.15, n_samples=500, random_state=seed)
    model = MeanShift(bandwidth=radius or 1.0, seeds=points[:100]).fit(points)
    shares = np.bincount(model.labels_, minlength=len(model.cluster_centers_)) / len(points)
    peaks = model.cluster_centers_[shares >= SMALLEST_SHARE]
    return [Centre(segment=n, at=_short(at)) for n, at in enumerate(peaks)]


def _ward(points: Floats, counts: Sequence[int]) -> Labels:
    from sklearn.cluster import AgglomerativeClustering

    cuts: list[Labels] = [AgglomerativeClustering(k).fit_predict(points) for k in counts]
    return cuts[_clearest(points, cuts)]


def _dbscan(points: Floats, radius: float | None) -> Labels:
    from sklearn.cluster import DBSCAN
    from sklearn.neighbors import NearestNeighbors

    if radius is None:
        distances, _ = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(points).kneighbors(points)
        radius = float(np.quantile(distances[:, -1], 0.95)) or 0.1
    labels: Labels = DBSCAN(eps=radius, min_samples=NEIGHBOURS).fit_predict(points)
    small = np.bincount(labels + 1)[labels + 1] < SMALLEST_SHARE * len(labels)
    return np.where(small, _NOISE, labels)


def _clearest(points: Floats, labellings: Sequence[Labels]) -> int:
    """The position of the labelling with the highest silhouette."""
    from sklearn.metrics import silhouette_score

    few = slice(QUADRATIC_ROWS)
    clarity = [
        silhouette_score(points[few], labels[few]) if np.ptp(labels[few]) else -1.0
        for labels in labellings
    ]
    return int(np.argmax(clarity))


def _outline(points: Floats, labels: Labels, seed: int) -> list[Centre]:
    """Centres that trace each cluster's shape. Noise has none, and joins the nearest cluster."""
    from sklearn.cluster import KMeans

    centres = []
    for segment, label in enumerate(sorted(set(labels.tolist()) - {_NOISE})):
        members = points[labels == label]
        distinct = len(np.unique(members, axis=0))
        count = max(1, min(len(members) // (2 * ROWS_A_CENTRE), MOST_CENTRES, distinct))
        model = KMeans(count, n_init=1, random_state=seed).fit(members)
        sizes = np.bincount(model.labels_, minlength=count)
        kept = model.cluster_centers_[sizes >= ROWS_A_CENTRE]
        centres += [Centre(segment=segment, at=_short(at)) for at in kept]
    return centres


def _by_size(
    method: Method, axes: Sequence[ClusterAxis], centres: list[Centre], points: Floats
) -> Clusters:
    """Numbered from the largest, so that the names do not depend on the order of finding."""
    if len({centre.segment for centre in centres}) < 2:
        raise InputError(
            f"[segments] {method} finds a single cluster in {', '.join(a.column for a in axes)}. "
            "Use one card, or set other columns or a smaller radius."
        )
    nearest = np.argmin([centre.distance(list(points.T)) for centre in centres], axis=0)
    segments = np.array([centre.segment for centre in centres])
    sizes = np.bincount(segments[nearest], minlength=segments.max() + 1)
    order = sorted(set(segments.tolist()), key=lambda segment: -sizes[segment])
    return Clusters(
        method=method,
        names=tuple(f"cluster {number + 1}" for number in range(len(order))),
        axes=tuple(axes),
        centres=tuple(c.model_copy(update={"segment": order.index(c.segment)}) for c in centres),
    )


def _short(values: Floats) -> tuple[float, ...]:
    return tuple(float(f"{value:.6g}") for value in values)
