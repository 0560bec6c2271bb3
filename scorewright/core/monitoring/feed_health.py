"""Whether a batch's characteristics come from a working feed, for scoring and for monitoring."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import polars as pl

from scorewright.core.card.card import POOLED, BinnedRows, Card, titled
from scorewright.core.card.characteristic import Characteristic
from scorewright.core.card.conditions import Missing, OneOf, Range
from scorewright.core.errors import InputError
from scorewright.core.evaluation.stability import INVESTIGATE_FROM, psi
from scorewright.core.monitoring.alerts import FAMILY_CHANCE, Alert
from scorewright.core.monitoring.baseline import Baseline
from scorewright.core.monitoring.distribution import BinDistribution
from scorewright.core.monitoring.rows import PART
from scorewright.core.monitoring.symptoms import MANY_BINS, BatchColumn, Rows, Symptom, symptoms
from scorewright.core.monitoring.thinning import RowSample
from scorewright.core.values.columns import as_categories, as_numbers, column_of
from scorewright.core.values.weights import Floats

# A file of up to this many rows may be anything, such as one customer's months.
SMALL_BATCH = 50
# Picked rows differ in the other characteristics' points: by these standard deviations times the
# share of applicants who were left out, and by these standard errors.
_PICKED_EFFECT, _PICKED_ERRORS = 0.6, 2
_OVERSHOOT_CHANCE = 1e-3


@dataclass(frozen=True)
class _Checked:
    """One characteristic of one part of the card. `rows` are that part's, within the batch."""

    name: str
    characteristic: Characteristic
    column: BatchColumn
    rows: Rows

    @property
    def points_gained(self) -> Floats:
        """Each row's points less the usual mean points."""
        points = np.array([each.points for each in self.characteristic.bins])
        gained: Floats = points[self.column.codes] - points @ self.column.usual.shares
        return gained


def batch_alerts(card: Card, sample: RowSample) -> list[Alert]:
    """Check a file's rows against development. What a subset could explain is only a warning."""
    alerts: list[Alert] = []
    if _varies_one_applicant(sample.rows):
        return alerts
    known_up = {name for source in card.sources if source.state == "up" for name in source.columns}
    for placed in card.place(sample.rows):
        part = list(_checked(placed, sample.rows, _development_distribution))
        found = {each.name: list(symptoms(each.column, False)) for each in part}
        # The pooled card's counts are of everyone, but it scores only the segments with no card.
        is_picked = bool(card.segments) and placed.title == POOLED
        for each in part:
            faults = [
                symptom
                for symptom in found[each.name]
                if not (symptom.kind == "empty" and each.characteristic.name in known_up)
                and len(each.rows) > SMALL_BATCH
                and not _may_be_subset(each, symptom, part, found, is_picked)
            ]
            if shown := faults or found[each.name]:
                rows = sample.positions[each.rows] + 1
                alerts.append(_alert(each.name, shown[0], rows, "row {:,}".format, bool(faults)))
            elif csi := _shift(each.column, FAMILY_CHANCE / len(card.titled)):
                message = (
                    f"'{each.name}' has shifted from development: its CSI is {csi:.3f}, which "
                    f"moves the mean score by {each.points_gained.mean():+.1f} points."
                )
                alerts.append(Alert(check="csi", subject=each.name, message=message))
    return alerts


def month_faults(
    card: Card, baseline: Baseline, frame: pl.DataFrame, days: pl.Series
) -> Iterator[Alert]:
    """Find the broken characteristics of a whole month's cases, given in order of `days`."""
    by_name = {bins.name: bins for bins in baseline.characteristics if not bins.set_by_month}

    def usual(name: str, _: Characteristic) -> BinDistribution | None:
        return by_name[name].applicants if name in by_name else None

    checked = (each for placed in card.place(frame) for each in _checked(placed, frame, usual))
    columns = [(each.name, each.column, each.rows) for each in checked]
    if PART in by_name and not any(source.is_down(frame).any() for source in card.sources):
        route, titles = card.route(frame), [OneOf(values=(title,)) for title in card.parts]
        used = BatchColumn(
            [*titles], by_name[PART].applicants, route.astype(np.uint8), route.astype(float)
        )
        columns.append((PART, used, np.arange(frame.height)))
    for name, column, rows in columns:
        for symptom in symptoms(column, True):
            if not _may_be_withdrawn(column, symptom):
                yield _alert(name, symptom, days.to_numpy()[rows], str, True)
                break


def passed_faults(alerts: Sequence[Alert], what: str, force: bool) -> list[str]:
    """The faults that `force` lets through. Without it, any fault is an error."""
    faults = [alert.message for alert in alerts if alert.calls_for == "fix"]
    if faults and not force:
        advice = "If the data is right, score it with --force."
        raise InputError(f"{what} was not scored. {' '.join(faults)} {advice}")
    return faults


def _development_distribution(_: str, characteristic: Characteristic) -> BinDistribution | None:
    """The bins' weights, which undo undersampling, with the rejects where they were inferred."""
    bins = characteristic.bins
    weights = tuple(each.weight + each.inferred_goods + each.inferred_bads for each in bins)
    size = sum(each.rows for each in bins)
    return BinDistribution(weights=weights, size=size) if size and any(weights) else None


def _checked(
    placed: BinnedRows,
    frame: pl.DataFrame,
    usual: Callable[[str, Characteristic], BinDistribution | None],
) -> Iterator[_Checked]:
    rows = np.arange(frame.height)[placed.rows]
    for each in placed.card.characteristics:
        name = titled(each.name, placed.title)
        if len(rows) and (distribution := usual(name, each)):
            cells = column_of(frame, each.name).alias("cell").gather(rows)
            if each.kind == "category":
                cells = as_categories(cells).rank("dense")
            column = BatchColumn(
                each.conditions, distribution, placed.assigned[each.name], as_numbers(cells)
            )
            yield _Checked(name, each, column, rows)


def _varies_one_applicant(frame: pl.DataFrame) -> bool:
    """Whether these are test cases, which change one column at a time from row to row."""
    cells = (column.alias("cell") for column in frame)
    changed = np.array([each.ne_missing(each.shift()).to_numpy()[1:] for each in cells])
    alone = changed[:, changed.sum(0) == 1].sum(1)
    return bool(alone.sum() > 0.6 * frame.height and alone.max() < 0.85 * alone.sum())


def _may_be_withdrawn(column: BatchColumn, symptom: Symptom) -> bool:
    """Whether the lender may have withdrawn the other options, as they are few or seldom taken."""
    options = np.count_nonzero(column.usual.shares[column.bins(Range) or column.bins(OneOf)])
    is_limited = options < MANY_BINS or symptom.usual_share >= 1 / 2
    return symptom.lookalike == "choice" and bool(is_limited)


def _may_be_subset(
    own: _Checked,
    symptom: Symptom,
    part: Sequence[_Checked],
    found: dict[str, list[Symptom]],
    is_picked: bool,
) -> bool:
    """Whether picking rows explains the symptom: unlike a fault, it moves other columns too."""
    if symptom.lookalike == "choice":
        return not symptom.part_way or _may_be_withdrawn(own.column, symptom)
    if symptom.lookalike == "none":
        return False
    # Rows that have a value differ from those that lack it, so both count.
    rows = np.arange(symptom.rows[0], symptom.rows[-1] + 1)
    if symptom.kind == "empty":
        if any(_lack_together(own, each, rows) is False for each in part):
            return False
        if not symptom.part_way and _is_thin_file(symptom, found):
            return True
    if is_picked:
        return True
    others = [each for each in part if each is not own]
    # What else is broken shows nothing about the applicants.
    others = [
        each
        for each in others
        if all(s.lookalike != "none" and s.kind != "empty" for s in found[each.name])
    ]
    if not others:
        return False
    gained = np.sum([each.points_gained[rows] for each in others], axis=0)
    least = max(_PICKED_EFFECT * (1 - symptom.usual_share), _PICKED_ERRORS / sqrt(len(gained)))
    return bool(gained.mean() * np.sign(own.points_gained[rows].mean()) > least * gained.std())


def _is_thin_file(symptom: Symptom, found: dict[str, list[Symptom]]) -> bool:
    """Applicants with no record lack several values, which development lacked about as often."""
    lacking = (
        any(
            s.kind == "empty" and 2 / 3 < s.usual_share / symptom.usual_share < 3 / 2 for s in shown
        )
        for shown in found.values()
    )
    return sum(lacking) > 1


def _lack_together(own: _Checked, other: _Checked, rows: Rows) -> bool | None:
    """Whether two values are still missing together. None if they were not in development."""
    pair = own, other
    codes = [each.column.conditions.index(Missing()) for each in pair]
    bins = [each.characteristic.bins[code] for each, code in zip(pair, codes, strict=True)]
    if not bins[0].rows or len({(b.rows, b.goods, b.bads) for b in bins}) > 1:
        return None
    lacking = [each.column.codes[rows] == code for each, code in zip(pair, codes, strict=True)]
    return bool((lacking[0] == lacking[1]).mean() > 1 / 2)


def _shift(column: BatchColumn, chance: float) -> float | None:
    """The CSI, if it is large and beyond chance."""
    counts = np.bincount(column.codes, minlength=len(column.conditions))
    now = BinDistribution(weights=tuple(counts.tolist()), size=len(column.codes))
    # Most batches stop here, and so never wait for SciPy to load.
    if (psi(column.usual.weights, counts, (column.usual.size, now.size)) or 0) < INVESTIGATE_FROM:
        return None
    csi = now.against(column.usual, chance)
    return csi.psi if csi and csi.psi > csi.critical_value else None


def _alert(
    name: str, symptom: Symptom, places: np.ndarray, named: Callable[..., str], is_fault: bool
) -> Alert:
    """`places` has each row's number or day."""
    which = "every row" if symptom.share == 1 else f"{min(symptom.share, 0.99):.0%} of rows"
    if symptom.kind != "empty" and len(symptom.rows) < len(places) and not symptom.part_way:
        which += " with a value"
    if symptom.part_way:
        inside = places[symptom.rows]
        first, last = inside[0], inside[-1]
        # The last rows of the day before may look the same by chance.
        spilled = np.count_nonzero(inside == first)
        by_chance = (symptom.usual_share or 1 / 2) ** spilled > _OVERSHOOT_CHANCE
        if first != last and by_chance and spilled < np.count_nonzero(places == first) / 2:
            first = inside[spilled]
        which += f" from {named(first)} to {named(last)}"
    message = f"'{name}' {symptom.text.format(which)}"
    return Alert(
        check="empty", subject=name, message=message, calls_for="fix" if is_fault else "watch"
    )
