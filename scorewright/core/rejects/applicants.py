"""Accepts and rejects together, and how far their characteristics overlap."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from scorewright.core.binning.merging import bin_columns
from scorewright.core.binning.prebins import Prebinned, prebin
from scorewright.core.binning.sample import Sample
from scorewright.core.errors import InputError
from scorewright.core.evaluation.tally import sum_by
from scorewright.core.rejects.fixed_bins import FixedBins
from scorewright.core.rejects.shares import equal_bands, evenly
from scorewright.core.value import Value
from scorewright.core.values.columns import natural_kind
from scorewright.core.values.weights import Floats, Mask, checked_labels, checked_weights

# A side lacks a column if it is filled under this many times as often as on the other side.
LACKING = 0.1
# Applicants have no comparable accept where under this share of those like them have an outcome.
COMPARABLE = 0.05
_OVERLAP_BANDS = 20
_ROWS_FOR_ACCEPTANCE = 100_000


@dataclass(frozen=True)
class InferenceSample:
    """`labels` are observed, so a reject's is NaN. `proxies` are rejects' labels from elsewhere."""

    features: pl.DataFrame
    labels: Floats
    weights: Floats
    proxies: Floats
    old_scores: Floats

    @classmethod
    def of(
        cls,
        features: pl.DataFrame,
        labels: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        proxies: ArrayLike | None = None,
        old_scores: ArrayLike | None = None,
    ) -> Self:
        """Every row without a label is taken as a reject, so leave out the other unlabelled."""
        rows = features.height
        label, absent = checked_labels(labels, rows), np.full(rows, np.nan)
        proxy = absent if proxies is None else checked_labels(proxies, rows)
        old = absent if old_scores is None else np.asarray(old_scores, dtype=np.float64).ravel()
        if len(old) != rows:
            raise InputError(f"There are {len(old):,} old scores for {rows:,} rows.")
        proxy, old = np.where(np.isnan(label), proxy, np.nan), np.where(np.isinf(old), np.nan, old)
        return cls(features, label, checked_weights(weights, rows), proxy, old)

    @property
    def rejected(self) -> Mask:
        return np.isnan(self.labels)

    @property
    def accept_weights(self) -> Floats:
        return self.weights * ~self.rejected

    @property
    def reject_weights(self) -> Floats:
        return self.weights * self.rejected


class Overlap(Value):
    """Acceptance in equal bands of applicants, from the least likely to be accepted up."""

    accepted: tuple[float, ...]  # the share of each band
    uncovered_share: float  # of all applicants: rejects with no comparable accept


def lacked_by(features: pl.DataFrame, these: Mask, those: Mask) -> list[str]:
    """The columns that are filled for `those` rows, and all but empty for `these`."""
    lacked = []
    for column in features.get_columns():
        values = column.rename("values")
        if natural_kind(values.dtype) is not None and these.any() and those.any():
            filled = (values.fill_nan(None) if values.dtype.is_float() else values).is_not_null()
            if filled.to_numpy()[these].mean() < LACKING * filled.to_numpy()[those].mean():
                lacked.append(column.name)
    return lacked


def rejection_chances(applicants: InferenceSample, table: Prebinned) -> Floats:
    """A scorecard for being rejected, on the columns of `table` and on the old score."""
    if not np.isnan(applicants.old_scores).all():
        old = prebin(pl.DataFrame({"old score": applicants.old_scores}), applicants.weights)
        table = replace(table, columns=(*table.columns, *old.columns))
    # Each side is thinned alone, so that a few rejects among many accepts are not missed.
    rejected, weights = applicants.rejected, np.zeros(table.rows)
    for side in (applicants.accept_weights, applicants.reject_weights):
        rows = np.flatnonzero(side)
        if not len(rows):
            return rejected.astype(np.float64)
        kept = rows[evenly(len(rows), _ROWS_FOR_ACCEPTANCE // 2)]
        weights[kept] = side[kept] * len(rows) / len(kept)
    used, labels = weights > 0, rejected.astype(np.float64)
    sample = Sample.of(table.take(used), labels[used], weights[used])
    telling = [(c, b) for c, b in zip(table.columns, bin_columns(sample), strict=True) if b.iv > 0]
    model = FixedBins(
        table.rows,
        tuple(column.name for column, _ in telling),
        tuple(column.cells for column, _ in telling),
        tuple(binning.woe[binning.bin_of_cell] for _, binning in telling),
    )
    return model.pds(model.fit(labels, weights, tolerance=0.03)).round(12)


def overlap(applicants: InferenceSample, chances: Floats) -> Overlap:
    band = equal_bands(-chances, applicants.weights, _OVERLAP_BANDS)
    everyone, rejects = (
        sum_by(band, w, 0) for w in (applicants.weights, applicants.reject_weights)
    )
    accepted = 1 - rejects / everyone
    uncovered = rejects[accepted < COMPARABLE].sum() / everyone.sum()
    return Overlap(accepted=tuple(accepted.tolist()), uncovered_share=uncovered)
