"""Screens that drop candidates before selection. A characteristic forced in passes them all."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from scorewright.core.binning.merging import Binning
from scorewright.core.binning.prebins import Prebinned, in_cells_of
from scorewright.core.binning.sample import Sample
from scorewright.core.evaluation.stability import critical_value, psi
from scorewright.core.fitting.logistic import Design, inverse
from scorewright.core.fitting.options import Method, ScreeningOptions
from scorewright.core.fitting.results import Verdict, Verdicts
from scorewright.core.threads import map_in_threads
from scorewright.core.values.weights import Floats, checked_weights, effective_size

WEAK_IV = 0.02
# The joint method shrinks a weak characteristic to its worth, so it has no need to refuse one.
DEFAULT_MIN_IV = {"woe": WEAK_IV, "joint": 0.0}


def screen_alone(
    binning: Binning, sample: Sample, options: ScreeningOptions, method: Method
) -> Verdict | None:
    """The first screen that a candidate fails on its own figures, if any."""
    iv, least = binning.iv, DEFAULT_MIN_IV[method] if options.min_iv is None else options.min_iv
    if binning.missing_rate > options.max_missing:
        return "missing", f"{binning.missing_rate:.1%} missing, above {options.max_missing:.0%}."
    if binning.filled_bins < 2:
        return "weak", "No split obeys the bin rules, so it has one bin and an IV of 0."
    if iv < least or iv <= 0:
        return "weak", f"IV {iv:.4f} is below {least:g}."
    chance = chance_iv(binning, sample)
    if options.min_iv != 0 and iv < chance:
        reason = f"IV {iv:.4f} is below the {chance:.4f} that noise would give in this sample."
        return "weak", reason
    return None


def chance_iv(binning: Binning, sample: Sample) -> float:
    """The IV that a column unrelated to the outcome gets on average, from the freedom it was given.

    Sorting categories by bad rate spends a degree of freedom on each, however few bins result.
    """
    if binning.column.kind == "category" and not binning.column.fixed:
        freedom = int(np.count_nonzero(binning.cell_goods + binning.cell_bads))
    else:
        freedom = binning.filled_bins
    return (freedom - 1) / sample.information


def screen_stability(
    binnings: Sequence[Binning],
    sample: Sample,
    later: pl.DataFrame | Prebinned | None,
    later_weights: ArrayLike | None,
    max_psi: float,
) -> tuple[dict[str, float], Verdicts]:
    """Each PSI against the later features, and those dropped: above the limit and above chance."""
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


def correlations(design: Design) -> Floats:
    """Weighted Pearson correlations between the regressors."""
    moments = design.at(np.zeros(len(design.names) + 1)).information
    covariance = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:]) / moments[0, 0]
    deviations = np.sqrt(np.maximum(np.diag(covariance), 1e-300))
    return np.asarray(covariance / np.outer(deviations, deviations))


def screen_together(
    names: Sequence[str], correlation: Floats, forced: Collection[str], options: ScreeningOptions
) -> tuple[Verdicts, dict[str, float]]:
    """Those dropped for correlation and then for VIF, and the VIFs. `names` run from the best."""
    dropped: Verdicts = {}
    kept: list[int] = []
    for i, name in enumerate(names):
        strengths = np.abs(correlation[i, kept])
        if name in forced or (strongest := strengths.max(initial=0)) <= options.max_correlation:
            kept.append(i)
            continue
        twin = names[kept[strengths.argmax()]]
        dropped[name] = "correlated", f"Correlation {strongest:.2f} with '{twin}', which stays."
    inflated, vifs = _screen_vif(
        [names[i] for i in kept], correlation[np.ix_(kept, kept)], forced, options.max_vif
    )
    return dropped | inflated, vifs


def _screen_vif(
    names: Sequence[str], correlation: Floats, forced: Collection[str], limit: float
) -> tuple[Verdicts, dict[str, float]]:
    """VIFs are the inverse correlation's diagonal. Each drop is a rank-one update of it."""
    # The ridge keeps the updates accurate when there are more columns than rows.
    precision = inverse(correlation + 1e-8 * np.eye(len(names)))
    vifs, updates = np.diag(precision).copy(), np.empty_like(precision)
    free = np.array([name not in forced for name in names])
    dropped: Verdicts = {}
    at_drop: dict[str, float] = {}
    while (vifs * free).max() > limit:
        # Of equals, the one with the lowest IV goes.
        worst = len(names) - 1 - int((vifs * free).round(6)[::-1].argmax())
        name, done = names[worst], len(dropped)
        at_drop[name], free[worst] = float(vifs[worst]), False
        dropped[name] = "vif", f"VIF {at_drop[name]:.1f} is above {limit:g}."
        row = precision[worst] - updates[:done, worst] @ updates[:done]
        updates[done] = row / np.sqrt(row[worst])
        vifs -= updates[done] ** 2
    return dropped, dict(zip(names, vifs.tolist(), strict=True)) | at_drop
