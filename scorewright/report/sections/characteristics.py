"""The points table, and each characteristic's bins across samples and periods."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from scorewright.core.card import Card, Characteristic
from scorewright.core.conditions import Range
from scorewright.core.evaluation.bivariate import BinCounts, reversals
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.evaluation.stability import psi
from scorewright.core.weights import Floats
from scorewright.report import charts
from scorewright.report.blocks import (
    Block,
    Section,
    heading,
    paragraph,
    section,
    side_by_side,
    table,
    warning,
)
from scorewright.report.sections.comparison import stacked

LONGEST_AXIS_LABEL = 22


class Evidence(NamedTuple):
    """Development comes first among the samples."""

    characteristic: Characteristic
    samples: Mapping[str, BinCounts]
    periods: Mapping[str, BinCounts]
    period_unit: str


def points_section(card: Card) -> Section:
    points = [[bin_.points for bin_ in c.bins] for c in card.characteristics]
    frame = card.points_table().select(
        pl.col("characteristic").alias("Characteristic"),
        pl.col("bin").alias("Bin"),
        pl.col("points").alias("Points"),
        pl.col("share").alias("Share"),
        pl.col("bad_rate").alias("Bad rate"),
    )
    return section(
        "Points table",
        paragraph(
            "A score is the sum of one bin's points from each characteristic, so it lies between "
            f"{sum(map(min, points))} and {sum(map(max, points))}. Higher is safer. A range [a, b) "
            "holds a but not b. Shares and bad rates are those of the development sample."
        ),
        table(frame, {"Points": "d", "Share": ".1%", "Bad rate": ".1%"}, grouped=True),
    )


def characteristics_section(evidence: Sequence[Evidence]) -> Section:
    strongest_first = sorted(evidence, key=lambda found: -found.characteristic.iv)
    strengths = pl.DataFrame(
        {"Name": found.characteristic.name, "Sample": sample, "Information value": counts.iv}
        for found in strongest_first
        for sample, counts in found.samples.items()
    )
    return section(
        "Characteristics",
        paragraph(
            "Information value (IV) is a characteristic's strength on its own: 0.1 is useful, 0.2 "
            "is good, and over 0.5 calls for a check against leaks. Weight of evidence (WOE) is "
            "above 0 in a bin that is safer than average. The bad rate should keep its order from "
            f"bin to bin in every sample and period. Plots leave out rates of under {FEWEST_SHOWN} "
            "rows."
        ),
        charts.ranked_bars(
            strengths,
            "Name",
            "Information value",
            "Sample",
            title="Information value",
            value_format=".3f",
        ),
        *(block for found in strongest_first for block in _characteristic(found)),
    )


def _characteristic(found: Evidence) -> Iterator[Block]:
    characteristic = found.characteristic
    labels = [bin_.label for bin_ in characteristic.bins]
    short = labels
    if max(map(len, labels)) > LONGEST_AXIS_LABEL:
        # Numbered, so that labels that start alike still differ once clipped.
        labels = [f"{number}. {label}" for number, label in enumerate(labels, 1)]
        short = [charts.clipped(label, LONGEST_AXIS_LABEL) for label in labels]
    yield heading(characteristic.name)
    yield paragraph(" ".join(_in_words(found)))
    yield _bin_table(found, labels)
    for sample, counts in list(found.samples.items())[1:]:
        for safer, riskier in reversals(characteristic, counts):
            yield warning(
                f"In the {sample.lower()} sample, bin {labels[safer]} is significantly riskier "
                f"than bin {labels[riskier]}, though it earns more points. Consider merging them."
            )
    used = pl.Series(np.sum([counts.rows for counts in found.samples.values()], axis=0) > 0)
    yield _across_samples(stacked(found.samples, lambda c: _plotted(c, short).filter(used)))
    if len(found.periods) > 1:
        unit = found.period_unit.capitalize()
        frame = stacked(found.periods, lambda c: _plotted(c, short).filter(used), unit)
        yield _across_periods(frame, unit)


def _in_words(found: Evidence) -> Iterator[str]:
    characteristic, bins = found.characteristic, found.characteristic.bins
    if characteristic.description:
        yield f"{characteristic.description.rstrip('.')}."
    steps = np.sign(np.diff([b.points for b in bins if isinstance(b.condition, Range)]))
    moves = ["falls" if step > 0 else "rises" for step in steps if step]
    turns = [move for i, move in enumerate(moves) if not i or move != moves[i - 1]]
    if turns:
        yield f"As the value grows, risk {', then '.join(turns)}."
    points = [bin_.points for bin_ in bins]
    yield (
        f"It can move a score by {max(points) - min(points)} points, and its IV is "
        f"{characteristic.iv:.3f}."
    )
    (_, baseline), *others = found.samples.items()
    shifts = [
        f"{psi(baseline.totals, now.totals, (baseline.effective_size, now.effective_size)):.3f} "
        f"({name.lower()})"
        for name, now in others
    ]
    if shifts:
        yield f"Its stability index (CSI) against development is {' and '.join(shifts)}."


def _bin_table(found: Evidence, labels: list[str]) -> Block:
    own = found.characteristic.table().drop("characteristic", "bin")
    frame = own.rename(lambda name: name.replace("_", " ").capitalize()).rename({"Woe": "WOE"})
    later = {
        f"{sample} bad rate": _shown(counts, counts.bad_rates)
        for sample, counts in list(found.samples.items())[1:]
    }
    formats = {"Points": "d", "WOE": "z.3f", "Goods": ",.0f", "Bads": ",.0f"}
    formats |= dict.fromkeys(("Share", "Bad rate", *later), ".1%")
    return table(pl.DataFrame({"Bin": labels, **frame.to_dict(), **later}), formats)


def _shown(counts: BinCounts, values: Floats) -> Floats:
    return np.where(counts.rows >= FEWEST_SHOWN, values, np.nan)


def _plotted(counts: BinCounts, labels: list[str]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "Bin": labels,
            "Share": counts.shares if counts.rows.sum() >= FEWEST_SHOWN else counts.shares * np.nan,
            "Bad rate": _shown(counts, counts.bad_rates),
            "WOE": _shown(counts, counts.woe),
        }
    )


def _across_samples(frame: pl.DataFrame) -> Block:
    return side_by_side(
        *(
            charts.bars_and_line(
                frame.rename({"Bin": ""}),
                "",
                bar,
                "Bad rate",
                "Sample",
                title=title,
                bar_format=bar_format,
                line_format=".1%",
                height=210,
            )
            for title, bar, bar_format in (
                ("Bivar plot", "Share", ".1%"),
                ("Log-odds", "WOE", ".2f"),
            )
        )
    )


def _across_periods(frame: pl.DataFrame, unit: str) -> Block:
    by = unit.lower()
    frame = frame.rename({unit: ""})
    return side_by_side(
        charts.bars(
            frame, "", "Share", "Bin", title=f"Share by {by}", y_format=".1%", stacked=True
        ),
        charts.lines(
            frame, "", "Bad rate", "Bin", title=f"Bad rate by {by}", y_format=".1%", points=True
        ),
    )
