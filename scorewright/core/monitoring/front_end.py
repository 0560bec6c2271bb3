"""Who applied this month, against the baseline. None of it needs an outcome."""

from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
import polars as pl

from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.evaluation.stability import Stability
from scorewright.core.monitoring.alerts import BROKEN_CHANCE, FAMILY_CHANCE, Alert
from scorewright.core.monitoring.baseline import Baseline, Bins, approval_rate
from scorewright.core.monitoring.hits import (
    NEARLY_ALL,
    Hits,
    exclusion_spreads,
    hit_alerts,
    hits_against,
    rule_spreads,
)
from scorewright.core.monitoring.rows import PART, bin_column, mean_of, unlisted_column
from scorewright.core.monitoring.spread import Spread
from scorewright.core.value import Value

MOST_UNLISTED = 10
MANY_BINS = 4


class Shift(Value):
    """One characteristic. `unlisted` counts the commonest categories that the card lacks."""

    name: str
    applicants: Spread
    csi: Stability
    points: float
    unlisted: dict[str, int]

    @property
    def has_moved(self) -> bool:
        return self.csi.reading in ("investigate", "major shift")


class FrontEnd(Value):
    rows: int
    mean_score: float | None
    approval_rate: float | None
    bands: Spread
    psi: Stability
    shifts: tuple[Shift, ...]
    rules: tuple[Hits, ...] = ()
    exclusions: tuple[Hits, ...] = ()

    def beside(self, baseline: Baseline) -> list[tuple[Bins, Shift]]:
        by_name = {bins.name: bins for bins in baseline.characteristics}
        return [(by_name[shift.name], shift) for shift in self.shifts]


def front_end(
    baseline: Baseline, rows: pl.DataFrame, excluded: Mapping[str, int] | None = None
) -> FrontEnd | None:
    """None for a month with no rows of any weight. `excluded` counts the others, by reason."""
    bands = baseline.band_spread(rows)
    if (psi := bands.against(baseline.bands)) is None:
        return None
    chance, shifts = FAMILY_CHANCE / len(baseline.characteristics), []
    for bins in baseline.characteristics:
        now = Spread.over_bins(rows, bins.name, len(bins.points), bands.size)
        if (csi := now.against(bins.applicants, chance)) is None:
            continue  # Its card, one of a set, scored nobody this month.
        share = sum(now.weights) / sum(bands.weights)
        points = share * now.points_moved(bins.applicants, bins.points)
        unlisted = _unlisted(rows, bins)
        shifts.append(
            Shift(name=bins.name, applicants=now, csi=csi, points=points, unlisted=unlisted)
        )
    names = () if excluded is None else baseline.exclusions
    left_out = exclusion_spreads(excluded or {}, rows.height, names)
    return FrontEnd(
        rows=rows.height,
        mean_score=mean_of(rows, pl.col("score")),
        approval_rate=approval_rate(rows),
        bands=bands,
        psi=psi,
        shifts=tuple(shifts),
        rules=tuple(hits_against(baseline.rules, rule_spreads(rows, baseline.rules))),
        exclusions=tuple(hits_against(baseline.exclusions, left_out)),
    )


def front_end_alerts(baseline: Baseline, front: FrontEnd, shifted_before: bool) -> Iterator[Alert]:
    """`shifted_before` says that the month before had a major shift in score."""
    psi = front.psi
    if psi.reading == "too few rows":
        message = (
            f"With {front.rows:,} rows, chance alone can give a PSI of {psi.critical_value:.2f}, "
            "so stability is not assessed."
        )
        yield Alert(check="sample size", message=message)
    elif psi.reading == "major shift" and shifted_before:
        message = f"The score's PSI is {psi.psi:.3f}: a major shift for a second month running."
        yield Alert(check="psi", message=message, calls_for="refit")
    elif psi.reading != "stable":
        yield Alert(check="psi", message=f"The score has shifted: its PSI is {psi.psi:.3f}.")
    for bins, shift in front.beside(baseline):
        if fault := _fault(bins, shift):
            yield Alert(
                check="empty", subject=bins.name, message=f"'{bins.name}' {fault}", calls_for="fix"
            )
        elif shift.has_moved and not bins.set_by_month:
            message = (
                f"'{bins.name}' has shifted: its CSI is {shift.csi.psi:.3f}, which moves the mean "
                f"score by {shift.points:+.1f} points."
            )
            yield Alert(check="csi", subject=bins.name, message=message)
    yield from hit_alerts("exclusion", front.exclusions)
    yield from hit_alerts("rule", front.rules)


def broken_cohorts(baseline: Baseline, rows: pl.DataFrame) -> dict[date, str]:
    """The months among `rows` in which a characteristic's feed was broken, each with the cause."""
    signs = []
    for bins in baseline.characteristics:
        code = pl.selectors.by_name(bin_column(bins.name))
        signs += [code.min() == code.max(), code.is_in(bins.unread).mean() > 1 / 2]
    # Looking at every cohort in full would cost as much as the rest of the month.
    suspects = rows.group_by("month").agg(suspect=pl.any_horizontal(signs)).filter("suspect")
    broken = {}
    for month in suspects["month"].sort():
        front = front_end(baseline, rows.filter(month=month))
        alerts = front_end_alerts(baseline, front, False) if front else ()
        if causes := [alert.message for alert in alerts if alert.check == "empty"]:
            broken[month] = causes[0]
    return broken


def _fault(bins: Bins, shift: Shift) -> str | None:
    """What a broken feed leaves of a characteristic: no values, or one value for everybody."""
    now, before = shift.applicants, bins.applicants.shares
    read = [i for i in range(len(bins.points)) if i not in bins.unread]
    unread, usual = 1 - now.shares[read].sum(), 1 - before[read].sum()
    if not now.shares[read].any() and usual**now.size < BROKEN_CHANCE:
        return "is missing, or unknown to the card, in every row."
    if shift.has_moved and unread >= NEARLY_ALL and usual < 1 / 2:
        return f"is missing, or unknown to the card, in {unread:.0%} of rows, against {usual:.0%}."
    share = before[now.shares.argmax()]
    alike = np.count_nonzero(now.shares) == 1 and share**now.size < BROKEN_CHANCE
    # With fewer bins, a lender may simply have stopped offering the other choices.
    varied = np.count_nonzero(before[read]) >= MANY_BINS and not bins.set_by_month
    if alike and share < 1 / 2 and varied:
        cause = "in a column that chooses the card" if bins.name == PART else "such as 0"
        return f"has every row in a bin that held {share:.0%}. Look for a default {cause}."
    return None


def _unlisted(rows: pl.DataFrame, bins: Bins) -> dict[str, int]:
    if unlisted_column(bins.name) not in rows.columns:
        return {}
    counts = rows[unlisted_column(bins.name)].drop_nulls().rename("value").value_counts()
    shown = counts.filter(pl.col("count") >= FEWEST_SHOWN)
    return dict(shown.sort("count", "value", descending=[True, False]).head(MOST_UNLISTED).rows())
