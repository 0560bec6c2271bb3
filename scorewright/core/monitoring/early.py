"""Early delinquency of young cohorts, against the development vintage at the same age."""

from typing import Self

import numpy as np
import polars as pl

from scorewright.core.evaluation.calibration import CalibrationGroup, jeffreys
from scorewright.core.evaluation.tally import sum_by
from scorewright.core.monitoring.rows import bands_of, group_of, label_column
from scorewright.core.value import Value
from scorewright.core.values.months import Month
from scorewright.core.values.weights import effective_size


class EarlyRates(Value):
    """A measure's rate in each score band of the card's samples, and their effective size."""

    rates: tuple[float, ...]
    size: float

    @classmethod
    def of(cls, rows: pl.DataFrame, measure: str, cuts: tuple[float, ...]) -> Self | None:
        """A band that held nobody takes the rate of its neighbours. None if no account was hit."""
        known = rows.drop_nulls(label_column(measure))
        bands, weights = bands_of(known, cuts), known["weight"].to_numpy()
        totals = sum_by(bands, weights, len(cuts) + 1)
        hits = sum_by(bands, weights * known[label_column(measure)].to_numpy(), len(totals))
        if not hits.any():
            return None
        held = np.flatnonzero(totals)
        rates = np.interp(np.arange(len(totals)), held, hits[held] / totals[held])
        return cls(rates=tuple(rates.tolist()), size=effective_size(weights))


class EarlyCohort(Value):
    measure: str
    cohort: Month
    accounts: int
    actual: float
    expected: float
    p_value: float

    @property
    def ratio(self) -> float | None:
        return self.actual / self.expected if self.expected else None


def early_cohorts(
    rows: pl.DataFrame, measure: str, baseline: EarlyRates, cuts: tuple[float, ...]
) -> list[EarlyCohort]:
    """Each account expects its band's rate, so a change of mix alone moves nothing."""
    label = label_column(measure)
    known = rows.select("month", "weight", "score", label).drop_nulls()
    known = known.with_columns(rate=np.array(baseline.rates)[bands_of(known, cuts)])
    return [
        EarlyCohort(
            measure=measure,
            cohort=cohort,
            accounts=accounts.height,
            actual=group.bad_rate,
            expected=group.mean_pd,
            p_value=excess_p_value(group, baseline.size),
        )
        for (cohort,), accounts in sorted(known.partition_by("month", as_dict=True).items())
        if (group := group_of(accounts, pl.col(label), pl.col("rate")))
    ]


def excess_p_value(group: CalibrationGroup, baseline_size: float) -> float:
    """Jeffreys' test, on a size that allows for the expected rate being an estimate too."""
    if not group.expected_bads:
        return 1.0
    size = 1 / (1 / group.size + 1 / baseline_size)
    return jeffreys(group._replace(squares=group.weight**2 / size))
