"""How segments differ: in their applicants, and in the direction of a characteristic's trend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewright.core.binning.prebins import Prebins
from scorewright.core.binning.sample import Sample
from scorewright.core.evaluation.tally import sum_by
from scorewright.core.threads import single_threaded
from scorewright.core.values.weights import Floats, Mask

Segments = NDArray[np.intp]

# Many characteristics are looked at, so a trend must be this many standard errors from flat.
CLEAR_Z = 3.0


class Trend(NamedTuple):
    """The bad rates of a characteristic's two halves, and the z of the second less the first."""

    first: float | None
    second: float | None
    z: float


@dataclass(frozen=True)
class Trends:
    column: Prebins
    halves: tuple[Mask, Mask]
    pooled: Trend
    segments: list[Trend]

    @property
    def reverses_between_segments(self) -> bool:
        return self._clear_signs == {-1, 1}

    @property
    def reverses_against_pool(self) -> bool:
        return abs(self.pooled.z) >= CLEAR_Z and -np.sign(self.pooled.z) in self._clear_signs

    @property
    def _clear_signs(self) -> set[float]:
        return {np.sign(trend.z) for trend in self.segments if abs(trend.z) >= CLEAR_Z}


def contrasts(values: Floats, weights: Floats, members: Mask) -> tuple[float, float] | None:
    """(segment mean - overall mean) / overall SD, and the share of the variance that it lacks."""
    known = np.isfinite(values) & (weights > 0)
    if not (known & members).any() or not np.ptp(values[known]):
        return None
    (mean, variance), (own_mean, own_variance) = (
        (np.average(values[rows], weights=weights[rows]), _variance(values[rows], weights[rows]))
        for rows in (known, known & members)
    )
    return float((own_mean - mean) / np.sqrt(variance)), float(1 - own_variance / variance)


def _variance(values: Floats, weights: Floats) -> float:
    return float(np.average((values - np.average(values, weights=weights)) ** 2, weights=weights))


def trends(sample: Sample, segments: Segments, count: int) -> list[Trends]:
    """For each column that varies: its lower against its upper half, pooled and by segment."""
    found = []
    for column in sample.table.columns:
        if (halves := _halves(sample, column)) is None:
            continue
        half = np.select(halves, [0, 1], 2)[column.cells]
        goods, bads = (
            sum_by(segments * 3 + half, outcome, count * 3).reshape(count, 3)[:, :2]
            for outcome in (sample.goods, sample.bads)
        )
        rows = [(goods.sum(axis=0), bads.sum(axis=0)), *zip(goods, bads, strict=True)]
        pooled, *own = (_trend(*row, sample.design_effect) for row in rows)
        found.append(Trends(column, halves, pooled, own))
    return found


def _halves(sample: Sample, column: Prebins) -> tuple[Mask, Mask] | None:
    """Numbers in their order, and categories from the safest. Missing and special stay out."""
    goods, bads = (counts[: column.ordinary] for counts in sample.count(column))
    order = np.flatnonzero(goods + bads)
    if len(order) < 2:
        return None
    if column.kind == "category":
        order = order[np.argsort((bads[order] / (goods + bads)[order]).round(12), kind="stable")]
    held = np.cumsum((goods + bads)[order])
    cut = int(np.argmin(np.abs(held[:-1] / held[-1] - 0.5).round(12))) + 1
    cells = np.arange(len(column.conditions))
    if column.kind == "number":
        return cells < order[cut], (cells >= order[cut]) & (cells < column.ordinary)
    return np.isin(cells, order[:cut]), np.isin(cells, order[cut:])


def _trend(goods: Floats, bads: Floats, design_effect: float) -> Trend:
    totals = goods + bads
    first, second = (
        bad / total if total else None for bad, total in zip(bads, totals, strict=True)
    )
    if first is None or second is None:
        return Trend(first, second, 0.0)
    rate = bads.sum() / totals.sum()
    error = np.sqrt(design_effect * rate * (1 - rate) * (1 / totals).sum())
    return Trend(first, second, float((second - first) / error) if error else 0.0)


def picture(points: Floats, seed: int) -> Sequence[Floats]:
    """t-SNE coordinates. They show neighbours and nothing else: never score or cluster on them."""
    from sklearn.manifold import TSNE

    perplexity = min(30.0, (len(points) - 1) / 3)
    model = TSNE(perplexity=perplexity, max_iter=350, init="random", angle=0.8, random_state=seed)
    with single_threaded():
        return list(model.fit_transform(points).astype(np.float64).T)
