"""A shallow tree that splits where characteristics work differently, not where risk differs.

One card already captures a difference in risk. So a split is chosen by score tests on the pooled
card's residuals: how far does each characteristic's slope differ between the two sides?
"""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewright.core.binning.prebins import Prebins
from scorewright.core.binning.sample import Sample
from scorewright.core.card.predicates import in_words
from scorewright.core.errors import InputError
from scorewright.core.segments.cells import Path, narrowed, path_condition
from scorewright.core.segments.routing import SegmentConditions
from scorewright.core.values.weights import Floats, Mask

SMALLEST_SIDE = 0.1
FALSE_SPLITS = 0.01
_LEVELS_TESTED = 4
_LEVELS_SPLIT = 10


class _Split(NamedTuple):
    # The chi-squares' excess over what chance gives, then the largest of them.
    merit: tuple[float, float]
    column: str
    cells: Mask


@dataclass(frozen=True)
class _Evidence:
    sample: Sample
    owners: NDArray[np.str_]  # The column behind each slope.
    # For each row: weight, bads, residual and variance, then residual, variance and variance
    # times z, each times the z of every slope.
    terms: Floats


def segments_by_tree(
    sample: Sample,
    pds: Floats,
    points: Mapping[str, Floats],
    splitters: Collection[str],
    depth: int,
    min_bads: int,
) -> SegmentConditions:
    """`pds` and each characteristic's `points` are the pooled card's, row by row.

    The first split is the best there is, so that it can be compared with one card. A later one
    must stand out from chance.
    """
    columns = {column.name: column for column in sample.table.columns}
    evidence = _evidence(sample, pds, points)

    def leaves(path: Path, rows: NDArray[np.intp], level: int) -> list[Path]:
        splits = _splits(evidence, rows, splitters, min_bads) if level < depth else ()
        best = max(splits, key=lambda split: split.merit, default=None)
        if best is None or (level and not best.merit[0]):
            return [path]
        left = best.cells[columns[best.column].cells[rows]]
        return [
            *leaves(narrowed(path, best.column, best.cells), rows[left], level + 1),
            *leaves(narrowed(path, best.column, ~best.cells), rows[~left], level + 1),
        ]

    paths = leaves({}, np.arange(sample.table.rows), 0)
    if len(paths) == 1:
        raise InputError(
            f"[segments] No split leaves {min_bads} bads and {SMALLEST_SIDE:.0%} of the sample on "
            "each side. Use one card, or lower min_bads."
        )
    conditions = [path_condition(path, columns) for path in paths]
    return SegmentConditions(
        names=tuple(map(in_words, conditions)), conditions=tuple(conditions[:-1])
    )


def _evidence(sample: Sample, pds: Floats, points: Mapping[str, Floats]) -> _Evidence:
    slopes = [*points.items()]
    slopes += [(c.name, shape[c.cells]) for c in sample.table.columns for shape in _shapes(c)]
    z = np.column_stack([values - values.mean() for _, values in slopes])
    weights = sample.weights[:, None]
    residual = weights * (sample.labels - pds)[:, None]
    variance = weights * (pds * (1 - pds))[:, None]
    plain = [weights, (sample.labels[:, None] > 0), residual, variance]
    terms = np.hstack([*plain, residual * z, variance * z, variance * z * z])
    return _Evidence(sample, np.array([name for name, _ in slopes]), terms)


def _shapes(column: Prebins) -> Iterator[Floats]:
    """A trend for a number, and a contrast for each common category, as a value for each cell."""
    cells = np.arange(len(column.conditions))
    if column.kind == "number":
        yield np.where(cells < column.ordinary, cells - (column.ordinary - 1) / 2, 0.0)
    else:
        common = _commonest(column, column.cells, _LEVELS_TESTED + 1)
        yield from ((cells == cell).astype(float) for cell in common[1:])


def _commonest(column: Prebins, cells: NDArray[np.integer], most: int) -> list[int]:
    counts = np.bincount(cells, minlength=len(column.conditions))
    return [int(cell) for cell in np.argsort(-counts, kind="stable")[:most] if counts[cell]]


def _splits(
    evidence: _Evidence, rows: NDArray[np.intp], splitters: Collection[str], min_bads: int
) -> Iterator[_Split]:
    from scipy.sparse import csr_array

    terms, tests = evidence.terms[rows], len(evidence.owners) * len(splitters) * _LEVELS_SPLIT
    chance = 2 * math.log(tests / FALSE_SPLITS)
    for column in evidence.sample.table.columns:
        if column.name not in splitters:
            continue
        cells, shape = column.cells[rows], (len(column.conditions), len(rows))
        sums = csr_array((np.ones(len(rows)), (cells, np.arange(len(rows)))), shape) @ terms
        for mask in _sides(column, cells):
            sides = np.array([sums[mask].sum(axis=0), sums[~mask].sum(axis=0)])
            weights, bads = sides[:, 0], sides[:, 1]
            if weights.min() < SMALLEST_SIDE * weights.sum() or bads.min() < min_bads:
                continue
            chi = _chi_squares(sides)[evidence.owners != column.name]
            chi = (chi / evidence.sample.design_effect).round(6)
            merit = float(np.maximum(chi - chance, 0).sum()), float(chi.max(initial=0))
            yield _Split(merit, column.name, mask)


def _sides(column: Prebins, cells: NDArray[np.integer]) -> Iterator[Mask]:
    positions = np.arange(len(column.conditions))
    if column.kind == "number":
        yield from (positions < cut for cut in range(1, column.ordinary))
        yield from (positions == cell for cell in positions[column.ordinary :])
    else:
        yield from (positions == cell for cell in _commonest(column, cells, _LEVELS_SPLIT))


def _chi_squares(sides: Floats) -> Floats:
    """For each slope, the test of its being equal on two sides that each have their own level."""
    residual, variance = sides[:, 2:3], sides[:, 3:4]
    rz, vz, vzz = np.split(sides[:, 4:], 3, axis=1)
    score, information = rz - residual * vz / variance, vzz - vz * vz / variance
    varies = (information > 1e-9 * vzz).all(axis=0)
    information = np.where(varies, information, 1.0)
    gap = np.diff(score / information, axis=0)[0]
    return np.where(varies, gap * gap / (1 / information).sum(axis=0), 0.0)
