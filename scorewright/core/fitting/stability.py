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
    if later is None:
        return {}, {}
    if isinstance(later, pl.DataFrame):
        if later.is_empty():
            return {}, {}
        later = in_cells_of([binning.column for binning in binnings], later)
    cells = {column.name: column.cells for column in later.columns}
    weights = checked_weights(later_weights, later.rows)
    sizes = effective_size(sample.weights), effective_size(weights)

    def shift(binning: Binning) -> float:
        column = binning.column
        counts = binning.by_bin(np.bincount(cells[column.name], weights, len(column.conditions)))
        return round(psi(binning.goods + binning.bads, counts, sizes) or 0.0, 10)

    shifts = dict(
        zip((b.name for b in binnings), map_in_threads(shift, binnings, later.rows), strict=True)
    )
    unstable: Verdicts = {
        b.name: ("unstable", f"PSI {shifts[b.name]:.3f} out of time is above {max_psi:g}.")
        for b in binnings
        if shifts[b.name] > max_psi and shifts[b.name] > critical_value(b.filled_bins, *sizes)
    }
    return shifts, unstable
