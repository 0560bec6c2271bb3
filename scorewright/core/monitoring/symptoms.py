"""Symptoms of a broken feed in one characteristic: no values, one value, or other units."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scorewright.core.card.bins import Codes
from scorewright.core.card.conditions import Condition, Missing, OneOf, Otherwise, Range
from scorewright.core.monitoring.distribution import BinDistribution, tail_chance
from scorewright.core.monitoring.hits import NEARLY_ALL
from scorewright.core.monitoring.units import has_few_values, is_off_scale, rounded, unit_factor
from scorewright.core.values.columns import Kind, as_categories, as_numbers
from scorewright.core.values.weights import Floats, Mask

Rows = NDArray[np.intp]
# Whether honest rows can look the same: never; if they were picked, which the other
# characteristics would show; or if they were picked on this one alone, which nothing would show.
Lookalike = Literal["none", "selection", "choice"]

# Each batch makes some hundred tests, and a false alarm stops a lender's decisions.
CHANCE = 1e-6
MANY_BINS = 4
# A bin with less of development than this stands for no group that a batch could be drawn from.
LEAST_GROUP = 0.005
# A shorter stretch of rows that are alike may be one customer's, or one employer's.
_LEAST_STRETCH, _LEAST_STRETCH_SHARE = 40, 0.01
# A risky or a wealthy group can have values this many times the usual ones, but hardly more.
_MOST_HONEST_FACTOR = 20
_LARGEST_CODE = 120


@dataclass(frozen=True)
class BatchColumn:
    """One characteristic's rows in a batch, in order, and how its bins are usually filled.

    `values` are its numbers, or a number for each distinct category.
    """

    conditions: list[Condition]
    usual: BinDistribution
    codes: Codes
    values: Floats

    def bins(self, *kinds: type) -> list[int]:
        return [n for n, each in enumerate(self.conditions) if isinstance(each, kinds)]

    def at(self, rows: Rows) -> Self:
        return replace(self, codes=self.codes[rows], values=self.values[rows])

    def share(self, bins: list[int], among: list[int] | None = None) -> float:
        """The usual share of these bins. One that development never filled counts half a row."""
        shares = self.usual.shares
        whole = 1 if among is None else shares[among].sum() or 1
        return float(min(1, max(shares[bins].sum() / whole, 0.5 / max(self.usual.size, 1))))


@dataclass(frozen=True)
class Symptom:
    """`text` follows the characteristic's name, and has `{}` for which rows are meant.

    `rows` are all that were tested: the whole batch, or one stretch if it broke `part_way`.
    """

    kind: Literal["empty", "stuck", "units"]
    text: str
    lookalike: Lookalike
    share: float
    usual_share: float
    rows: Rows = field(default_factory=lambda: np.arange(0))
    part_way: bool = False

    @property
    def span(self) -> Rows:
        """The `rows` and those between them, since rows with a value differ from the rest."""
        return np.arange(self.rows[0], self.rows[-1] + 1)


Test = Callable[[BatchColumn], Symptom | None]


def comparable(cells: pl.Series, kind: Kind) -> Floats:
    """A column as the `values` of a `BatchColumn`."""
    cells = cells.alias("cell")
    return as_numbers(as_categories(cells).rank("dense") if kind == "category" else cells)


def symptoms(column: BatchColumn, in_time_order: bool) -> Iterator[Symptom]:
    """Find the symptoms of the whole batch, and then those of any stretch of its rows."""
    everyone, ranges = np.arange(len(column.codes)), column.bins(Range)
    unfilled, listed = column.bins(Missing, Otherwise), column.bins(OneOf)
    value_bins = ranges or listed
    filled = everyone[np.isin(column.codes, value_bins)]
    tests: list[tuple[Test, Rows]] = [(_empty, everyone), (_special, everyone), (_stuck, filled)]
    for test, rows in [*tests, (_other_units, filled)]:
        if len(rows) and (found := test(column.at(rows))):
            yield replace(found, rows=rows)

    def stretch(test: Test, rows: Rows, hit: Mask, bins: list[int]) -> Iterator[Symptom]:
        share = column.share(bins, None if rows is everyone else value_bins)
        own, inside = column.at(rows), _densest(hit, share)
        size = len(own.codes[inside])
        # A sort gathers a bin's rows in one place. A fault adds to them.
        added = np.isin(own.codes, bins).sum() - share * len(rows)
        # A subset may be rich in such rows throughout.
        around = np.delete(hit, inside).sum() / max(len(rows) - size, 1)
        if (
            size >= max(_LEAST_STRETCH, _LEAST_STRETCH_SHARE * len(rows))
            and tail_chance(int(hit[inside].sum()), size, max(share, around)) * len(rows) < CHANCE
            and added >= size * (1 - share) / 2
            and (in_time_order or not _is_sorted(np.delete(own.values, inside), bool(ranges)))
            and (found := test(column.at(rows[inside])))
        ):
            yield replace(found, rows=rows[inside], part_way=True)

    yield from stretch(_empty, everyone, np.isin(column.codes, unfilled), unfilled)
    if ranges and listed:
        yield from stretch(_special, everyone, np.isin(column.codes, listed), listed)
    if len(filled):
        codes, values = column.codes[filled], column.values[filled]
        first = _longest_repeat(values)
        yield from stretch(_stuck, filled, values == values[first], [codes[first]])
        for end in ranges[:1] + ranges[-1:]:
            # Zero is zero in any unit.
            hit, zeros = (codes == end) | (values == 0), codes[values == 0][:1].tolist()
            yield from stretch(_other_units, filled, hit, sorted({end, *zeros}))


def renamed(column: BatchColumn, otherwise: int) -> Iterator[Symptom]:
    """Named categories have gone, and about as many rows have come into the bin `otherwise`."""
    named = [code for code in column.bins(OneOf) if code != otherwise]
    left = [code for code in named if code in column.codes]
    gone = column.usual.shares[named].sum() - column.usual.shares[left].sum()
    rows = np.flatnonzero(np.isin(column.codes, [*left, otherwise]))
    hits = int(np.count_nonzero(column.codes == otherwise))
    # A subset lacks categories too, but those that are left keep their proportions.
    usual = column.share([otherwise], [*left, otherwise])
    if (
        hits >= len(rows) * max(2 * usual, usual + gone / 2)
        and max((1 - gone) ** len(rows), tail_chance(hits, len(rows), usual)) < CHANCE
    ):
        text = (
            "has categories that no condition names in {}, and lacks some that "
            f"{gone:.0%} had in development. Look for new codes or spellings."
        )
        yield Symptom("empty", text, "none", hits / len(column.codes), usual, rows)


def _empty(column: BatchColumn) -> Symptom | None:
    unfilled = column.bins(Missing, Otherwise)
    share, usual = float(np.isin(column.codes, unfilled).mean()), column.share(unfilled)
    if not _is_nearly_all(share, len(column.codes), usual):
        return None
    commonest = max(unfilled, key=lambda code: np.count_nonzero(column.codes == code))
    is_missing = isinstance(column.conditions[commonest], Missing)
    what = "is missing" if is_missing else "has categories that the card does not hold"
    cause = "a renamed or emptied column" if is_missing else "new codes or spellings"
    text = f"{what} in {{}}, against {usual:.0%} in development. Look for {cause}."
    is_group = column.share([commonest]) >= LEAST_GROUP
    return Symptom("empty", text, "selection" if is_group else "none", share, usual)


def _special(column: BatchColumn) -> Symptom | None:
    special = column.bins(OneOf) if column.bins(Range) else []
    share, usual = float(np.isin(column.codes, special).mean()), column.share(special)
    if not _is_nearly_all(share, len(column.codes), usual):
        return None
    text = f"has a special code in {{}}, against {usual:.0%} in development. Look for an outage."
    return Symptom("empty", text, "selection" if usual >= LEAST_GROUP else "none", share, usual)


def _stuck(column: BatchColumn) -> Symptom | None:
    value_bins = column.bins(Range) or column.bins(OneOf)
    values, first, counts = np.unique(column.values, return_index=True, return_counts=True)
    top = counts.argmax()
    value, code = float(values[top]), int(column.codes[first[top]])
    share, usual = counts[top] / counts.sum(), column.share([code], value_bins)
    if not _is_nearly_all(share, len(column.codes), usual):
        return None
    bin_, filled = column.conditions[code], np.count_nonzero(column.usual.shares[value_bins])
    lookalike: Lookalike = "none"
    if not isinstance(bin_, Range) or (filled <= 2 and _is_option(value, bin_)):
        lookalike = "choice"
    elif _may_be_all_of(bin_, value, usual):
        lookalike = "selection"
    text = (
        f"is stuck at one value in {{}}, though its bin held {usual:.0%} in development. "
        "Look for a default, such as 0."
    )
    return Symptom("stuck", text, lookalike, float(share), usual)


def _is_option(value: float, bin_: Range) -> bool:
    """Whether a number with two bins may be a flag or a code, like a term of 36 or 60."""
    cut = abs(bin_.low if bin_.low is not None else bin_.high or 0)
    is_small = value.is_integer() and (2 * cut).is_integer() and cut <= _LARGEST_CODE
    return is_small and abs(value) <= 4 * max(cut, 1) and (cut <= 1 or abs(value) >= cut / 4)


def _may_be_all_of(bin_: Range, value: float, usual: float) -> bool:
    """Picking rows by score or by bin leaves one value only if the bin has hardly any other."""
    low, high = bin_.low or 0.0, bin_.high
    is_count = high is not None and high.is_integer() and high - low == 1
    return value.is_integer() and (is_count or value == bin_.low or (not value and usual >= 1 / 2))


def _other_units(column: BatchColumn) -> Symptom | None:
    ranges = column.bins(Range)
    lows = (getattr(column.conditions[n], "low", None) for n in ranges)
    cuts = np.array([low for low in lows if low is not None])
    if not (len(cuts) and column.usual.shares[ranges].any()) or np.ptp(column.values) == 0:
        return None
    weights = tuple(column.usual.weights[n] for n in ranges)
    usual = BinDistribution(weights=weights, size=column.usual.size)
    values, is_far = column.values, is_off_scale(column.values, cuts, usual, CHANCE)
    how, is_certain = "far outside the card's ranges", False
    if factor := unit_factor(values, cuts, usual, CHANCE):
        size = max(abs(factor), 1 / abs(factor))
        way, times = "large" if abs(factor) > 1 else "small", rounded(size)
        how = f"about {times:,.0f} times too {way}" if factor > 0 else "of the opposite sign"
        is_mirrored = factor < 0 and not has_few_values(values)
        is_certain = is_far or is_mirrored or size > _MOST_HONEST_FACTOR
    elif not is_far:
        return None
    text = f"seems to be in other units in {{}}: its values are {how}."
    return Symptom("units", text, "none" if is_certain else "selection", 1.0, 0.0)


def _is_nearly_all(share: float, rows: int, usual: float) -> bool:
    enough = share == 1 or (share >= NEARLY_ALL and usual < 1 / 2)
    return enough and tail_chance(round(share * rows), rows, usual) < CHANCE


def _densest(hit: Mask, usual: float) -> slice:
    """The longest stretch of hits. Where they are usually a minority, a few misses may be in it."""
    miss = NEARLY_ALL / (1 - NEARLY_ALL) if usual < 1 / 2 else len(hit)
    total = np.concatenate([[0], np.where(hit, 1, -round(miss)).cumsum()])
    stop = int((total - np.minimum.accumulate(total)).argmax())
    return slice(stop - int(total[stop::-1].argmin()), stop)


def _longest_repeat(values: Floats) -> int:
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))
    return int(starts[np.diff(starts).argmax()])


def _is_sorted(values: Floats, are_numbers: bool) -> bool:
    """Whether rows are sorted by these values: numbers move one way, categories seldom recur."""
    values = values[~np.isnan(values)]
    ups, downs = (np.count_nonzero(way(values[1:], values[:-1])) for way in (np.greater, np.less))
    if are_numbers:
        return bool(min(ups, downs) <= max(ups, downs) / 4)
    return bool(ups + downs <= len(np.unique(values)))
