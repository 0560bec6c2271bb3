from datetime import date

import numpy as np
import polars as pl
import pytest

from scorewright.core.evaluation.samples import band_names, periods, round_cuts
from scorewright.core.evaluation.tally import Tally


@pytest.mark.parametrize(
    ("most", "unit", "first"),
    [
        (14, "month", "2022-12"),
        (6, "quarter", "2022 Q4"),
        (5, "half-year", "2022 H2"),
        (1, "year", "2022"),
    ],
)
def test_periods_lengthen_until_few_enough(most, unit, first):
    months = pl.date_range(date(2022, 12, 1), date(2024, 1, 1), "1mo", eager=True)
    found = periods(months.extend_constant(None, 1), most)
    assert (found.unit, found.names[0], found.of_rows[1]) == (unit, first, 1)
    assert found.of_rows[-1] == len(found.names)


def test_undated_rows_have_no_period():
    assert periods(pl.Series([None, None]), 12).names == []


def test_bands_are_round_and_ignore_outliers():
    scores = np.r_[np.arange(503, 618), -9000]
    names = band_names(round_cuts(Tally.of_rows(scores, scores % 2)))
    assert (names[0], names[1], names[-1], len(names)) == ("< 510", "[510, 520)", ">= 610", 12)
    assert band_names(round_cuts(Tally.of_rows([5, 5], [0, 1]))) == ["any number"]
