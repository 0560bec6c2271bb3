"""Alerts on outcomes, which call for a rebuild, a refit, a recalibration or a closer watch."""

from collections.abc import Iterator, Mapping, Sequence

from scorewright.core.card.scaling import Scaling
from scorewright.core.evaluation.ranking import Ranking
from scorewright.core.monitoring.alerts import FAMILY_CHANCE, SIGNIFICANT, Alert, Verdict
from scorewright.core.monitoring.back_end import BackEnd
from scorewright.core.monitoring.early import EarlyCohort
from scorewright.core.monitoring.odds import ObservedOdds
from scorewright.core.monitoring.separation import Separation
from scorewright.core.values.months import format_month

REBUILD_FALL, REFIT_FALL = 0.2, 0.1
IV_FALL, USEFUL_IV, USELESS_IV = 0.3, 0.1, 0.02
# A grade's PD is called too low once its bad rate is this many times as high.
PD_RATIO = 1.2


def back_end_alerts(
    back_end: BackEnd, scaling: Scaling, gates: Mapping[str, float]
) -> Iterator[Alert]:
    """`gates` gives the least `gini` and `ks` that the card had to reach."""
    yield from ranking_alerts(back_end.baseline, back_end.ranking, back_end.fall_p_value, gates)
    for name, (before, now) in back_end.separations.items():
        yield from separation_alerts(name, before, now, FAMILY_CHANCE / len(back_end.separations))
    if back_end.odds:
        yield from odds_alerts(back_end.odds, scaling)
    for band in back_end.bands:
        p_value = band.reversal_p_value
        if p_value is not None and p_value < FAMILY_CHANCE / len(back_end.bands):
            message = f"The score band {band.name} has a higher bad rate than the one below it."
            yield Alert(check="bands", subject=band.name, message=message)
    for grade in back_end.grades:
        is_significant = grade.p_value < FAMILY_CHANCE / len(back_end.grades)
        if grade.bad_rate > PD_RATIO * grade.mean_pd and is_significant:
            message = (
                f"Grade {grade.name} has a bad rate of {grade.bad_rate:.1%}, against a PD of "
                f"{grade.mean_pd:.1%}."
            )
            yield Alert(check="calibration", subject=grade.name, message=message)


def ranking_alerts(
    before: Ranking, now: Ranking, p_value: float | None, gates: Mapping[str, float]
) -> Iterator[Alert]:
    if p_value is None or p_value >= SIGNIFICANT or now.gini is None or not before.gini:
        return
    fall = (before.gini - now.gini) / abs(before.gini)
    if fall > REFIT_FALL:
        calls_for: Verdict = "rebuild" if fall > REBUILD_FALL else "refit"
        message = f"Gini has fallen by {fall:.0%}, from {before.gini:.1%} to {now.gini:.1%}."
        yield Alert(check="gini", message=message, calls_for=calls_for)
    for measure, gate in gates.items():
        if getattr(before, measure) >= gate > (value := getattr(now, measure)):
            name = "KS" if measure == "ks" else "Gini"
            message = f"{name} is {value:.1%}, below the gate of {gate:.0%} that the card once met."
            yield Alert(check="gate", subject=name, message=message, calls_for="rebuild")


def separation_alerts(
    name: str, before: Separation, now: Separation, chance: float
) -> Iterator[Alert]:
    change, moved = now.iv_change(before), f"from {before.iv:.3f} to {now.iv:.3f}"
    p_value = now.fall_p_value(before)
    if now.reversal_p_value < chance and before.gap > 0:
        message = f"The trend of '{name}' has reversed: its bins with more points are the riskier."
        yield Alert(check="iv", subject=name, message=message, calls_for="refit")
    elif p_value < chance and now.iv < USELESS_IV <= before.iv:
        message = f"'{name}' no longer separates goods from bads: its IV has gone {moved}."
        yield Alert(check="iv", subject=name, message=message, calls_for="refit")
    elif p_value < chance and change is not None and change < -IV_FALL and now.iv < USEFUL_IV:
        yield Alert(check="iv", subject=name, message=f"The IV of '{name}' has fallen {moved}.")
    elif 1 - p_value < chance and change is not None and change > 1:
        message = f"The IV of '{name}' has risen {moved}. Check that its data has not changed."
        yield Alert(check="iv", subject=name, message=message)


def odds_alerts(line: ObservedOdds, scaling: Scaling) -> Iterator[Alert]:
    if line.is_shifted(scaling):
        message = (
            f"At {line.at:.0f} points, the odds are those that the card gives to "
            f"{line.at + line.level_shift:.0f}."
        )
        yield Alert(check="odds", subject="level", message=message, calls_for="recalibrate")
    if line.is_tilted:
        message = f"The odds rise with the score at {line.slope_ratio:.2f} of the designed rate."
        yield Alert(check="odds", subject="slope", message=message, calls_for="recalibrate")


def early_alerts(cohorts: Sequence[EarlyCohort], limit: float) -> Iterator[Alert]:
    """One for each measure, naming every cohort that passes the limit by more than chance."""
    high = [
        c for c in cohorts if (c.ratio or 0) > limit and c.p_value < FAMILY_CHANCE / len(cohorts)
    ]
    for measure in dict.fromkeys(cohort.measure for cohort in high):
        found = ", ".join(
            f"{format_month(c.cohort)} ({c.actual:.1%} against {c.expected:.1%})"
            for c in high
            if c.measure == measure
        )
        message = f"{measure} is above the development vintage for {found}."
        yield Alert(check="early delinquency", subject=measure, message=message)
