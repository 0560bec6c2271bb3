"""Whether the PDs that the scores stand for match the bad rates seen."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from scorewright.core.evaluation.calibration import (
    CalibrationGroup,
    HosmerLemeshow,
    binomial,
    brier,
    groups,
    hosmer_lemeshow,
    jeffreys,
    reliability,
)
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.evaluation.score_bands import ScoreBands
from scorewright.core.evaluation.tally import Tally
from scorewright.core.values.weights import Floats
from scorewright.report import charts
from scorewright.report.blocks import (
    Chart,
    Section,
    TextTable,
    collapsible,
    note,
    paragraph,
    section,
    show,
    side_by_side,
    table,
)
from scorewright.report.comparison import Samples, measures, p_value, stacked

PdOfScore = Callable[[Floats], Floats]
SIGNIFICANT = 0.05
# A large sample makes any error significant, so a warning also needs one of this relative size.
MATERIAL_ERROR = 0.10
FEWEST_PLOTTED = 2.5 * FEWEST_SHOWN
_CLOSE_ENOUGH = (
    f"In every sample, the bad rate is within {MATERIAL_ERROR:.0%} of the mean PD, or within "
    "sampling error of it."
)


class _Overall(NamedTuple):
    whole: CalibrationGroup
    fit: HosmerLemeshow | None
    brier: float | None


def calibration_section(
    samples: Samples,
    pd_of: PdOfScore,
    bands: ScoreBands | None = None,
    fitted_on_first: bool = True,
) -> Section:
    bands = bands or ScoreBands.of_points(next(iter(samples.values())))
    overall = {
        name: _Overall(
            _whole(tally, pd_of),
            hosmer_lemeshow(
                tally, pd_of(tally.scores), fitted_here=fitted_on_first and not position
            ),
            brier(tally, pd_of(tally.scores)),
        )
        for position, (name, tally) in enumerate(samples.items())
    }
    tests = measures(
        overall,
        {
            "Mean PD": lambda f: show(f.whole.mean_pd, ".2%"),
            "Bad rate": lambda f: show(f.whole.bad_rate, ".2%"),
            "Effective rows": lambda f: show(f.whole.size, ",.0f"),
            "Jeffreys p": lambda f: p_value(jeffreys(f.whole)),
            "Binomial p": lambda f: p_value(binomial(f.whole)),
            "Hosmer-Lemeshow": lambda f: show(f.fit and f.fit.statistic, ",.1f"),
            "Its degrees of freedom": lambda f: show(f.fit and f.fit.degrees),
            "Its p": lambda f: p_value(f.fit.p_value if f.fit else None),
            "Brier score": lambda f: show(f.brier, ".4f"),
            "Brier with no card": lambda f: show(f.whole.bad_rate * (1 - f.whole.bad_rate), ".4f"),
        },
        title="Tests",
    )
    return section(
        "Calibration",
        paragraph(
            "A Jeffreys or binomial p under 0.05 says that the PD is too low; Hosmer-Lemeshow "
            "looks for errors either way, by decile. All take defaults to be independent, so they "
            "reject too readily in a downturn, and a large sample makes trivial errors "
            "significant. A lower Brier score is better."
        ),
        note(" ".join(calibration_warnings(samples, pd_of)) or _CLOSE_ENOUGH),
        side_by_side(tests, _reliability_chart(samples, pd_of)),
        collapsible("The tests for each score band", _band_tests(samples, pd_of, bands)),
    )


def calibration_warnings(samples: Samples, pd_of: PdOfScore) -> Iterator[str]:
    for name, tally in samples.items():
        whole = _whole(tally, pd_of)
        error, p = whole.bad_rate - whole.mean_pd, jeffreys(whole)
        if abs(error) > MATERIAL_ERROR * whole.mean_pd and min(p, 1 - p) < SIGNIFICANT / 2:
            yield (
                f"The card {'under' if error > 0 else 'over'}states risk in the {name.lower()} "
                f"sample: its mean PD is {whole.mean_pd:.2%}, and {whole.bad_rate:.2%} went bad."
            )


def _whole(tally: Tally, pd_of: PdOfScore) -> CalibrationGroup:
    return groups(tally, pd_of(tally.scores), np.empty(0))[0]


def _reliability_chart(samples: Samples, pd_of: PdOfScore) -> Chart:
    def curve(tally: Tally) -> pl.DataFrame:
        bins = [g for g in reliability(tally, pd_of(tally.scores)) if g.size >= FEWEST_PLOTTED]
        points = [(group.mean_pd, group.bad_rate) for group in bins]
        return pl.DataFrame(points, schema={"Mean PD": float, "Bad rate": float}, orient="row")

    return charts.lines(
        stacked(samples, curve),
        "Mean PD",
        "Bad rate",
        "Sample",
        title="Reliability diagram",
        caption="Above the diagonal, the card understates risk.",
        x_format=".1%",
        y_format=".1%",
        points=True,
        diagonal=True,
        height=270,
    )


def _band_tests(samples: Samples, pd_of: PdOfScore, bands: ScoreBands) -> TextTable:
    tested = (
        (sample, bands.names[band], group)
        for sample, tally in samples.items()
        for band, group in groups(tally, pd_of(tally.scores), bands.cuts).items()
    )
    return group_tests("Band", tested)


def group_tests(noun: str, tested: Iterable[tuple[str, str, CalibrationGroup]]) -> TextTable:
    """The tests of each band or grade, given as its sample, its name and its accounts."""
    frame = pl.DataFrame(
        {
            "Sample": sample,
            noun: name,
            "Effective rows": group.size,
            "Mean PD": group.mean_pd,
            "Bad rate": group.bad_rate,
            "Jeffreys p": p_value(jeffreys(group)),
            "Binomial p": p_value(binomial(group)),
            "Reading": "PD too low" if jeffreys(group) < SIGNIFICANT else "",
        }
        for sample, name, group in tested
        if group.size >= FEWEST_SHOWN
    )
    formats = {"Effective rows": ",.0f", "Mean PD": ".2%", "Bad rate": ".2%"}
    formats |= {"Jeffreys p": ">", "Binomial p": ">"}
    return table(frame, formats, tones={"PD too low": "warning"}, grouped=True)
