"""The front-end report: this month's applicants against the baseline. It needs no outcomes."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.evaluation.stability import Stability
from scorewright.core.monitoring.alerts import FAMILY_CHANCE, Alert
from scorewright.core.monitoring.baseline import Baseline, BaselineBins, approval_rate
from scorewright.core.monitoring.distribution import BinDistribution
from scorewright.core.monitoring.hits import (
    HitRate,
    exclusion_distributions,
    hit_alerts,
    hits_against,
    rule_distributions,
)
from scorewright.core.monitoring.rows import mean_of, unlisted_column
from scorewright.core.value import Value

MOST_UNLISTED = 10


class CharacteristicShift(Value):
    """One characteristic. `unlisted` counts the commonest categories that the card lacks."""

    name: str
    applicants: BinDistribution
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
    bands: BinDistribution
    psi: Stability
    shifts: tuple[CharacteristicShift, ...]
    rules: tuple[HitRate, ...] = ()
    exclusions: tuple[HitRate, ...] = ()

    def with_baseline_bins(
        self, baseline: Baseline
    ) -> list[tuple[BaselineBins, CharacteristicShift]]:
        by_name = {bins.name: bins for bins in baseline.characteristics}
        return [(by_name[shift.name], shift) for shift in self.shifts]


def front_end_report(
    baseline: Baseline, rows: pl.DataFrame, excluded: Mapping[str, int] | None = None
) -> FrontEnd | None:
    """None for a month with no rows of any weight. `excluded` counts unscored cases by reason."""
    bands = BinDistribution.over_bands(rows, baseline.cuts)
    if (psi := bands.against(baseline.bands)) is None:
        return None
    chance, shifts = FAMILY_CHANCE / len(baseline.characteristics), []
    for bins in baseline.characteristics:
        now = BinDistribution.over_bins(rows, bins.name, len(bins.points), bands.size)
        if (csi := now.against(bins.applicants, chance)) is None:
            continue  # Its card, one of a set, scored nobody this month.
        share = sum(now.weights) / sum(bands.weights)
        points = share * now.points_moved(bins.applicants, bins.points)
        shifts.append(
            CharacteristicShift(
                name=bins.name,
                applicants=now,
                csi=csi,
                points=points,
                unlisted=_unlisted(rows, bins),
            )
        )
    left_out = exclusion_distributions(excluded or {}, rows.height, baseline.exclusions)
    return FrontEnd(
        rows=rows.height,
        mean_score=mean_of(rows, pl.col("score")),
        approval_rate=approval_rate(rows),
        bands=bands,
        psi=psi,
        shifts=tuple(shifts),
        rules=tuple(hits_against(baseline.rules, rule_distributions(rows, baseline.rules))),
        exclusions=tuple(hits_against(baseline.exclusions, left_out)),
    )


def front_end_alerts(
    baseline: Baseline, front_end: FrontEnd, shifted_before: bool, faults: Sequence[Alert]
) -> Iterator[Alert]:
    """`shifted_before` says that the month before had a major shift in score.

    A characteristic that has one of the month's `faults` is not reported as shifted too.
    """
    psi, broken = front_end.psi, {fault.subject for fault in faults}
    if psi.reading == "too few rows":
        message = (
            f"With {front_end.rows:,} rows, chance alone can give a PSI of "
            f"{psi.critical_value:.2f}, so stability is not assessed."
        )
        yield Alert(check="sample size", message=message)
    elif psi.reading == "major shift" and shifted_before:
        message = f"The score's PSI is {psi.psi:.3f}: a major shift for a second month running."
        yield Alert(check="psi", message=message, calls_for="refit")
    elif psi.reading != "stable":
        yield Alert(check="psi", message=f"The score has shifted: its PSI is {psi.psi:.3f}.")
    for bins, shift in front_end.with_baseline_bins(baseline):
        if shift.has_moved and not bins.set_by_month and bins.name not in broken:
            message = (
                f"'{bins.name}' has shifted: its CSI is {shift.csi.psi:.3f}, which moves the mean "
                f"score by {shift.points:+.1f} points."
            )
            yield Alert(check="csi", subject=bins.name, message=message)
    yield from hit_alerts("exclusion", front_end.exclusions)
    yield from hit_alerts("rule", front_end.rules)


def _unlisted(rows: pl.DataFrame, bins: BaselineBins) -> dict[str, int]:
    if unlisted_column(bins.name) not in rows.columns:
        return {}
    counts = rows[unlisted_column(bins.name)].drop_nulls().rename("value").value_counts()
    shown = counts.filter(pl.col("count") >= FEWEST_SHOWN)
    return dict(shown.sort("count", "value", descending=[True, False]).head(MOST_UNLISTED).rows())
