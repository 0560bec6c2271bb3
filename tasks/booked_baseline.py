"""The one part of a baseline that a cut-off moves: how each characteristic does above it."""

from pathlib import Path

import polars as pl

from scorewright.core.card import Card
from scorewright.core.evaluation.samples import HOLDOUTS
from scorewright.core.monitoring.baseline import from_score
from scorewright.core.monitoring.rows import BAD, bin_column, label_column
from scorewright.core.monitoring.separation import Separation
from scorewright.tasks.baseline import Frozen
from scorewright.tasks.decision_cases import Kept
from scorewright.tasks.step import step


@step("Fit the baseline to the cut-off")
def baseline_from(out: Path, frozen: Frozen, card: Card, kept: Kept, floor: float | None) -> Frozen:
    """Later months have outcomes only from `floor` up, so they must meet the same accounts."""
    cases = kept.cases.read(["split", "label", "weight"])
    held_out = (cases["split"].is_in(HOLDOUTS) & (cases["weight"] > 0)).fill_null(False)
    assigned = card.assign(kept.features.read(card.names).filter(held_out))
    rows = cases.filter(held_out).select(
        "weight",
        pl.col("label").alias(label_column(BAD)),
        card.score_assigned(assigned)["score"],
        *(pl.Series(bin_column(name), codes) for name, codes in assigned.items()),
    )
    booked = from_score(rows, floor)
    characteristics = tuple(
        each.model_copy(update={"separation": Separation.of(booked, each.name, each.woe)})
        for each in frozen.baseline.characteristics
    )
    baseline = frozen.baseline.model_copy(update={"characteristics": characteristics})
    return frozen.model_copy(update={"baseline": baseline})
