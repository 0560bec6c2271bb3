"""Laying samples side by side. The first sample is the baseline of the others."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import polars as pl

from scorewright.core.evaluation.ranking import Interval
from scorewright.core.evaluation.tally import Tally
from scorewright.report.blocks import ABSENT, TextTable, show, table

Found = TypeVar("Found")
Samples = Mapping[str, Tally]


def measures(
    samples: Mapping[str, Found], rows: Mapping[str, Callable[[Found], str]], title: str = ""
) -> TextTable:
    """A row for each measure and a column for each sample."""
    columns = {name: [cell(found) for cell in rows.values()] for name, found in samples.items()}
    frame = pl.DataFrame({"Measure": list(rows), **columns})
    return table(frame, dict.fromkeys(samples, ">"), title=title)


def stacked(
    samples: Mapping[str, Found], frame: Callable[[Found], pl.DataFrame], name: str = "Sample"
) -> pl.DataFrame:
    """Each sample's frame, one under another, behind a column of its name."""
    frames = {sample: frame(found) for sample, found in samples.items()}
    return pl.concat(
        part.insert_column(0, pl.Series(name, [sample] * part.height, pl.String))
        for sample, part in frames.items()
    )


def percent(share: float | None) -> str:
    return show(share, ".1%")


def interval(bounds: Interval | None, spec: str = ".1%") -> str:
    return ABSENT if bounds is None else f"{bounds[0]:{spec}} to {bounds[1]:{spec}}"


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else show(p, ".3f")
