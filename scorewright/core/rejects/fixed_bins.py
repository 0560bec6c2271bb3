"""Refitting only the coefficients: the bins and their values stay as they are."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scorewright.core.binning.prebins import Prebinned
from scorewright.core.binning.sample import Sample
from scorewright.core.card.scaling import logistic
from scorewright.core.fitting.logistic import Design, inverse, maximise, summarise
from scorewright.core.fitting.results import Fit, Regression
from scorewright.core.threads import single_threaded
from scorewright.core.values.weights import Floats


@dataclass(frozen=True)
class FixedBins:
    """For each regressor, every applicant's bin and every bin's value."""

    rows: int
    names: tuple[str, ...]
    cells: tuple[NDArray[Any], ...]
    values: tuple[Floats, ...]

    @classmethod
    def of(cls, fit: Fit, features: pl.DataFrame) -> Self:
        """The card's own regressors: WOE, or for a joint card the effect that its points hold."""
        card, values = fit.card, []
        for characteristic in card.characteristics:
            points, woe, sizes = np.transpose(
                [(bin_.points, bin_.woe, bin_.weight) for bin_ in characteristic.bins]
            )
            effects = (points - np.average(points, weights=sizes)) / card.scaling.factor
            values.append(woe if fit.method == "woe" else effects)
        cells = tuple(card.assign(features).values())
        return cls(features.height, tuple(card.names), cells, tuple(values))

    def fit(
        self, labels: Floats, weights: Floats, start: Floats | None = None, tolerance: float = 1e-4
    ) -> Floats:
        """The coefficients, the intercept first. A label may be a share, or NaN for none.

        The last Newton step needs no further pass over the rows, and about squares the tolerance.
        """
        with single_threaded():
            point = maximise(self._design(labels, weights), start, tolerance)
        last_step = 0 if point.separated else inverse(point.information) @ point.gradient
        return point.coefficients + last_step

    def regression(self, labels: Floats, weights: Floats) -> Regression:
        design = self._design(labels, weights)
        with single_threaded():
            return summarise(design, maximise(design))

    def pds(self, coefficients: Floats) -> Floats:
        logits = np.full(self.rows, coefficients[0])
        for slope, cells, values in zip(coefficients[1:], self.cells, self.values, strict=True):
            logits += (slope * values).take(cells)
        return logistic(logits)

    def _design(self, labels: Floats, weights: Floats) -> Design:
        rows = np.flatnonzero(~np.isnan(labels) & (weights > 0))
        sample = Sample.of(Prebinned((), len(rows), {}), labels[rows], weights[rows])
        whole = len(rows) == self.rows
        cells = self.cells if whole else tuple(each.take(rows) for each in self.cells)
        return Design(sample, self.names, cells, self.values)
