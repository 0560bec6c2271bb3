"""Laying samples side by side. The first sample is the baseline of the others."""

from collections.abc import Mapping

import polars as pl

from scorewright.core.evaluation.ranking import Interval
from scorewright.core.evaluation.tally import Tally
from scorewright.report.blocks import ABSENT, Formatted, Row, TextTable, show, table

Samples = Mapping[str, Tally]


def measures(samples: Mapping[str, Row], title: str = "") -> TextTable:
    """A column for each sample, and a row for each of its measures."""
    rows = (
        {"Measure": name} | {sample: own[name] for sample, own in samples.items()}
        for name in next(iter(samples.values()))
    )
    return table(rows, dict.fromkeys(samples, ""), title=title)


def stacked(frames: Mapping[str, pl.DataFrame], name: str = "Sample") -> pl.DataFrame:
    """Each sample's frame, one under another, behind a column of its name."""
    return pl.concat(
        frame.clone().insert_column(0, pl.Series(name, [sample] * frame.height, pl.String))
        for sample, frame in frames.items()
    )


def percent(share: float | None) -> str:
    return show(share, ".1%")


def interval(bounds: Interval | None, spec: str = ".1%") -> str:
    return Formatted(ABSENT if bounds is None else f"{bounds[0]:{spec}} to {bounds[1]:{spec}}")


def p_value(p: float | None) -> str:
    return Formatted("< 0.001") if p is not None and p < 0.001 else show(p, ".3f")
