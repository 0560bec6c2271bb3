"""The samples by score band: their shape, their odds, and whether they have moved or bunched."""

from collections.abc import Iterator

import polars as pl

from scorewright.core.evaluation.concentration import concentration
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.evaluation.score_bands import ScoreBands
from scorewright.core.evaluation.stability import Stability, stability
from scorewright.core.evaluation.tally import Tally
from scorewright.report import charts
from scorewright.report.blocks import (
    ABSENT,
    Block,
    Chart,
    Section,
    collapsible,
    heading,
    paragraph,
    section,
    show,
    side_by_side,
    table,
)
from scorewright.report.comparison import Samples, measures, p_value, stacked


def bands_section(samples: Samples) -> Section:
    bands = ScoreBands.of_points(next(iter(samples.values())))
    return section(
        "Score bands",
        paragraph(
            "Bands of equal width, riskiest first. Accounts should form a bell, with the bads "
            "massed at its risky end, and the bad rate should fall from each band to the next."
        ),
        *band_blocks(samples, bands),
        *_stability(samples, {name: tally.banded(bands.cuts) for name, tally in samples.items()}),
    )


def band_blocks(samples: Samples, bands: ScoreBands) -> Iterator[Block]:
    frames = {name: _band_frame(t.banded(bands.cuts), bands.names) for name, t in samples.items()}
    every = stacked(frames, pl.DataFrame.clone)
    shares = dict.fromkeys(("Share", "Share of bads", "Bad rate"), ".1%")
    listed = every.select("Sample", "Band", "Goods", "Bads", *shares, "Cumulative odds")
    formats = shares | {
        "Goods": ",.0f",
        "Bads": ",.0f",
        "Bad rate": ".2%",
        "Cumulative odds": ",.1f",
    }
    yield side_by_side(_distribution_chart(every), _percentage_chart(every))
    yield side_by_side(*(_odds_chart(name, frame) for name, frame in frames.items()))
    yield collapsible("The bands in figures", table(listed, formats, grouped=True))


def shift_warnings(samples: Samples) -> Iterator[str]:
    for name, shift in _shifts(samples).items():
        if shift and shift.reading in ("investigate", "major shift"):
            yield f"Scores have shifted in the {name.lower()} sample: their PSI is {shift.psi:.2f}."


def _band_frame(tally: Tally, names: list[str]) -> pl.DataFrame:
    frame = pl.DataFrame({"Band": names, "Goods": tally.goods, "Bads": tally.bads})
    goods, bads = pl.col("Goods"), pl.col("Bads")
    enough = pl.lit(pl.Series(tally.totals**2 > (FEWEST_SHOWN - 1e-9) * tally.squares))
    return frame.with_columns(
        ((goods + bads) / (goods + bads).sum()).alias("Share"),
        (bads / bads.sum()).alias("Share of bads"),
        pl.when(enough).then(bads / (goods + bads)).alias("Bad rate"),
        (goods.cum_sum() / bads.cum_sum()).alias("Cumulative odds"),
        (goods.cum_sum() / bads.cum_sum()).alias("Goods per bad"),
        (bads.cum_sum() / goods.cum_sum()).alias("Bads per good"),
    )


def _distribution_chart(bands: pl.DataFrame) -> Chart:
    return charts.bars_and_line(
        bands,
        "Band",
        "Share",
        "Share of bads",
        "Sample",
        title="Distribution",
        caption="Each band's share of all accounts, and of all bads.",
        bar_format=".1%",
        line_format=".1%",
        height=290,
    )


def _percentage_chart(bands: pl.DataFrame) -> Chart:
    return charts.rate_and_rest(
        bands,
        "Band",
        "Bad rate",
        "Sample",
        title="Bad rate and good rate",
        caption="Bad rates are solid and good rates dashed. They cross only where bads pass half.",
        height=290,
    )


def _odds_chart(name: str, bands: pl.DataFrame) -> Chart:
    title = f"Odds area: {name.lower()}"
    return charts.two_areas(bands, "Band", "Bads per good", "Goods per bad", title=title)


def _shifts(samples: Samples) -> dict[str, Stability | None]:
    (_, baseline), *others = samples.items()
    deciles = baseline.equal_cuts(10)
    return {
        name: stability(
            baseline.banded(deciles).totals,
            tally.banded(deciles).totals,
            (baseline.effective_size, tally.effective_size),
        )
        for name, tally in others
    }


def _stability(samples: Samples, banded: Samples) -> Iterator[Block]:
    first = next(iter(samples))
    yield heading("Stability and concentration")
    yield paragraph(
        f"PSI compares the scores with the deciles of {first.lower()}: under 0.1 is stable, and "
        "0.25 or more is a major shift, if it also passes what chance alone gives. The "
        "concentration index takes the bands above as grades, and runs from 0, for an even "
        "spread, to 1, for a single grade."
    )
    shifts = _shifts(samples)
    indices = {name: concentration(tally.totals) for name, tally in banded.items()}
    baseline = indices[first]

    def rise(name: str) -> float | None:
        now = indices[name]
        return now.rise_p_value(baseline) if now and baseline and name != first else None

    yield measures(
        {name: (shifts.get(name), indices[name], rise(name)) for name in samples},
        {
            "Score PSI": lambda found: show(found[0] and found[0].psi, ".3f"),
            "PSI by chance, at 95%": lambda f: show(f[0] and f[0].critical_value, ".3f"),
            "Reading": lambda found: found[0].reading if found[0] else ABSENT,
            "Herfindahl index": lambda found: show(found[1] and found[1].herfindahl, ".3f"),
            "Concentration index": lambda found: show(found[1] and found[1].index, ".3f"),
            "p-value of a rise in concentration": lambda found: p_value(found[2]),
        },
    )
