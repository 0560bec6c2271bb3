"""The three samples, and the ways of cutting them up for a reader: periods and score bands."""

from collections.abc import Mapping
from datetime import date
from itertools import count, pairwise
from typing import Literal, NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scorewright.core.card.conditions import Range
from scorewright.core.evaluation.tally import Tally
from scorewright.core.values.weights import Floats, weighted_quantile

SampleName = Literal["development", "validation", "oot"]
Item = TypeVar("Item")

SAMPLE_NAMES: dict[SampleName, str] = {
    "development": "Development",
    "validation": "Validation",
    "oot": "Out-of-time",
}
HOLDOUTS: tuple[SampleName, ...] = ("validation", "oot")

# A figure about fewer rows than this says too much about each of them to be shown.
FEWEST_SHOWN = 10
MOST_BANDS = 14


def by_title(samples: Mapping[SampleName, Item]) -> dict[str, Item]:
    """The same items, under the samples' names as a report shows them."""
    return {SAMPLE_NAMES[name]: item for name, item in samples.items()}


class Periods(NamedTuple):
    """Each row's position in `names`. An undated row is one past the end."""

    unit: str
    names: list[str]
    of_rows: NDArray[np.int64]


def periods(months: pl.Series, most: int) -> Periods:
    """Calendar months, or the shortest longer period of which at most `most` hold a row."""
    numbers = months.cast(pl.Date).dt.year() * 12 + months.cast(pl.Date).dt.month() - 1
    distinct = numbers.drop_nulls().unique()
    lengths = {1: "month", 3: "quarter", 6: "half-year", 12: "year"}
    length = next((n for n in lengths if (distinct // n).n_unique() <= most), 12)
    held = np.unique(distinct.to_numpy() // length)
    positions = np.searchsorted(held, (numbers // length).fill_null(2**30).to_numpy())
    names = [_period_name(number * length, length) for number in held.tolist()]
    return Periods(lengths[length], names, positions)


def round_cuts(tally: Tally) -> Floats:
    """Cuts at equal, round steps across all but the outer 1% of whole scores at each end."""
    low, high = weighted_quantile(tally.scores, [0.01, 0.99], tally.totals)
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if high // step - low // step < MOST_BANDS)
    return np.arange((low // step + 1) * step, high + 0.5, step, dtype=np.float64)


def band_names(cuts: Floats) -> list[str]:
    return [Range(low=low, high=high).label for low, high in pairwise([None, *cuts.tolist(), None])]


def _period_name(months_since_year_0: int, length: int) -> str:
    year, month = divmod(months_since_year_0, 12)
    if length == 1:
        return f"{date(year, month + 1, 1):%Y-%m}"
    if length == 12:
        return str(year)
    return f"{year} {'Q' if length == 3 else 'H'}{month // length + 1}"
