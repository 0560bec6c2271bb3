"""The report of `evaluate`."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from scorewright.core.evaluation.bivariate import BinCounts
from scorewright.core.evaluation.concentration import concentration
from scorewright.core.evaluation.periods import BinnedPeriods, ScorePeriods
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.evaluation.score_bands import ScoreBands
from scorewright.core.evaluation.verdict import PD_TITLE, Factor, Verdict
from scorewright.core.values.weights import Floats
from scorewright.report import charts
from scorewright.report.blocks import (
    Block,
    Figure,
    Section,
    figure,
    heading,
    key_figures,
    paragraph,
    section,
    show,
    side_by_side,
    table,
    warning,
)
from scorewright.report.comparison import interval, measures, percent, stacked
from scorewright.report.development.bands import band_blocks
from scorewright.report.development.calibration import calibration_section
from scorewright.report.development.ranking import ranking_section


def verdict_sections(
    found: Verdict, score: ScorePeriods | None, factors: Mapping[str, BinnedPeriods]
) -> list[Section]:
    sections = [_summary(found, score)]
    if score:
        sections += _score_sections(score)
    if factors:
        sections.append(_factors_section(found.factors, factors))
    return sections


def _period_names(count: int) -> list[str]:
    return ["Baseline", "Later"] if count > 1 else ["Whole"]


def _summary(found: Verdict, score: ScorePeriods | None) -> Section:
    if score is None:
        blocks: list[Block] = [paragraph(f"{len(found.factors)} factor(s), judged from counts.")]
    else:
        blocks = [key_figures(*_figures(found)), paragraph(_direction(score.bands))]
    return section("Summary", *blocks, *map(warning, found.warnings))


def _direction(bands: ScoreBands) -> str:
    if not (bands.named or bands.negated):
        return "A low score is taken as risky."
    risky = "The table's first band is" if bands.named else "A high value is"
    return f'{risky} taken as risky, so on this page "scores below" means "is riskier than".'


def _figures(found: Verdict) -> Iterator[Figure]:
    for name, each in {"": found, ", later": found.later}.items():
        if each:
            yield figure(f"Gini{name}", percent(each.gini), interval(each.gini_interval))
            yield figure(f"KS{name}", percent(each.ks), interval(each.ks_interval))
    then = f"later {show(found.later.bad_rate, '.2%')}" if found.later else f"{found.rows:,} rows"
    yield figure("Bad rate", show(found.bad_rate, ".2%"), then)
    if found.psi is not None:
        yield figure("PSI", show(found.psi, ".3f"), found.psi_reading or "")


def _score_sections(score: ScorePeriods) -> Iterator[Section]:
    bands, names = score.bands, _period_names(len(score.tallies))
    samples = {name: tally for name, tally in zip(names, score.tallies, strict=True) if tally.rows}
    if samples:
        yield ranking_section(samples, {}, bands)
        crowding = measures(
            {name: concentration(t.banded(bands.cuts).totals) for name, t in samples.items()},
            {
                "Herfindahl index": lambda found: show(found and found.herfindahl, ".3f"),
                "Concentration index, 0 to 1": lambda found: show(found and found.index, ".3f"),
            },
            title="Concentration in these bands",
        )
        reading = paragraph("Riskiest first. The bad rate should fall from each band to the next.")
        yield section("Score bands", reading, *band_blocks(samples, bands), crowding)
        if bands.title == PD_TITLE:
            yield calibration_section(samples, np.negative, bands, fitted_on_first=False)
    if shift := score.distribution.shift:
        shares = stacked(
            dict(zip(names, score.distribution.totals, strict=True)),
            lambda totals: pl.DataFrame(
                {"Band": score.distribution.bins, "Share": totals / totals.sum()}
            ),
        )
        yield section(
            "Stability",
            paragraph(
                f"The PSI is {shift.psi:.4f}: {shift.reading}. Under 0.1 is stable, and 0.25 or "
                f"more is a major shift, if it also passes the {shift.critical_value:.4f} that "
                "chance alone can give. It counts every row, with or without an outcome, on the "
                "baseline's bands or deciles."
            ),
            charts.bars(shares, "Band", "Share", "Sample", title="Share by band", y_format=".1%"),
        )


def _factors_section(judged: Mapping[str, Factor], factors: Mapping[str, BinnedPeriods]) -> Section:
    names = _period_names(len(next(iter(factors.values())).outcomes))
    strongest = sorted(judged, key=lambda name: -(judged[name].iv or 0))
    figures = pl.DataFrame(
        [
            (n, (f := judged[n]).iv, f.later_iv, f.iv_change, f.csi, f.csi_reading)
            for n in strongest
        ],
        schema={"Factor": str}
        | dict.fromkeys(("IV", "Later IV", "IV change", "CSI"), float)
        | {"Reading": str},
        orient="row",
    )
    strengths = pl.DataFrame(
        {"Factor": name, "Sample": period, "IV": counts.iv or np.nan}
        for name in strongest
        for period, counts in zip(names, factors[name].outcomes, strict=True)
    )
    formats = {"IV": ".3f", "Later IV": ".3f", "IV change": "+.1%", "CSI": ".4f"}
    return section(
        "Factors",
        paragraph(
            "Information value (IV) is a factor's strength on its own: 0.1 is useful and 0.2 is "
            "good. Weight of evidence (WOE) is above 0 in a bin that is safer than average, and "
            "should keep its trend from one period to the next. CSI reads as PSI does."
        ),
        side_by_side(
            table(figures if len(names) > 1 else figures.select("Factor", "IV"), formats),
            charts.ranked_bars(
                strengths, "Factor", "IV", "Sample", title="Information value", value_format=".3f"
            ),
        ),
        *(block for name in strongest for block in _factor(name, factors[name], names)),
    )


def _bins(names: list[str], totals: Floats, counts: BinCounts) -> pl.DataFrame:
    shown = np.where(counts.rows >= FEWEST_SHOWN, 1.0, np.nan)
    rates = {"Bad rate": counts.bad_rates * shown, "WOE": counts.woe * shown}
    return pl.DataFrame({"Bin": names, "Share": totals / (totals.sum() or 1.0), **rates})


def _factor(name: str, binned: BinnedPeriods, periods: list[str]) -> Iterator[Block]:
    frames = {
        period: _bins(binned.bins, totals, counts)
        for period, counts, totals in zip(periods, binned.outcomes, binned.totals, strict=True)
    }
    bins = stacked(frames, pl.DataFrame.clone)
    yield heading(name)
    yield side_by_side(
        table(bins, {"Share": ".1%", "Bad rate": ".2%", "WOE": "z.3f"}, grouped=True),
        charts.bars_and_line(
            bins,
            "Bin",
            "WOE",
            "Bad rate",
            "Sample",
            title="Log-odds",
            bar_format=".2f",
            line_format=".1%",
        ),
    )
