"""Stability screening: each candidate's bins in development against the later features."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from scorewright.core.binning.merging import Binning
from scorewright.core.binning.prebins import Prebinned, in_cells_of
from scorewright.core.binning.sample import Sample
from scorewright.core.evaluation.stability import critical_value, psi
from scorewright.core.fitting.results import Verdicts
from scorewright.core.threads import map_in_threads
from scorewright.core.values.weights import checked_weights, effective_size


def screen_stability(
    binnings: Sequence[Binning],
    sample: Sample,
    later: pl.DataFrame | Prebinned | None,
    later_weights: ArrayLike | None,
    max_psi: float,
) -> tuple[dict[str, float], Verdicts]:
    """Each PSI, and those dropped: above the limit, and above what chance gives at these sizes."""
    if isinstance(later, pl.DataFrame):
        later = in_cells_of([each.column for each in binnings], later) if later.height else None
    if later is None:
        return {}, {}
    cells = {column.name: column.cells for column in later.columns}
    weights = checked_weights(later_weights, later.rows)
    sizes = effective_size(sample.weights), effective_size(weights)

    def shift(binning: Binning) -> float:
        column = binning.column
        counts = binning.by_bin(np.bincount(cells[column.name], weights, len(column.conditions)))
        return round(psi(binning.goods + binning.bads, counts, sizes) or 0.0, 10)

    shifts = list(zip(binnings, map_in_threads(shift, binnings, later.rows), strict=True))
    unstable: Verdicts = {
        binning.name: ("unstable", f"PSI {value:.3f} out of time is above {max_psi:g}.")
        for binning, value in shifts
        if value > max_psi and value > critical_value(binning.filled_bins, *sizes)
    }
    return {binning.name: value for binning, value in shifts}, unstable
