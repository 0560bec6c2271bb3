"""A recalibrated or refitted card beside the one that it came from."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.card.scaling import Scaling
from scorewright.core.evaluation.calibration import brier, hosmer_lemeshow
from scorewright.core.evaluation.ranking import Interval, ranking
from scorewright.core.evaluation.samples import round_cuts
from scorewright.core.evaluation.tally import Tally
from scorewright.core.value import Value
from scorewright.report.blocks import Block, Section, paragraph, section, show, table
from scorewright.report.comparison import interval, measures, p_value, percent


class CardPerformance(Value):
    """One card on one sample."""

    gini: float | None
    ks: float | None
    mean_pd: float
    brier: float | None
    hosmer_lemeshow_p: float | None

    @classmethod
    def of(cls, tally: Tally, scaling: Scaling) -> Self:
        pds, ranks = scaling.pd(tally.scores), ranking(tally)
        fit = hosmer_lemeshow(tally, pds)
        return cls(
            gini=ranks.gini,
            ks=ranks.ks,
            mean_pd=float(np.average(pds, weights=tally.totals)),
            brier=brier(tally, pds),
            hosmer_lemeshow_p=fit.p_value if fit else None,
        )


class ParentComparison(Value):
    """The interval is of the new Gini less the parent's, and null where the scores are the same."""

    bad_rate: float | None
    parent: CardPerformance
    new: CardPerformance
    gini_gain_interval: Interval | None


def parent_warnings(samples: Mapping[str, ParentComparison]) -> list[str]:
    return [
        f"{name}: the new card ranks clearly worse than its parent, with a Gini of "
        f"{percent(found.new.gini)} against {percent(found.parent.gini)}."
        for name, found in samples.items()
        if found.gini_gain_interval and found.gini_gain_interval[1] < 0
    ]


def parent_section(
    name: str, parent: Card, card: Card, samples: Mapping[str, ParentComparison], scores: Tally
) -> Section:
    """`scores` are the parent's, on the recent months."""
    same_points = parent.points_table()["points"].equals(card.points_table()["points"])
    return section(
        "Against the parent",
        paragraph(
            f"This card comes from run {name}. Both are judged here on recent cases that neither "
            "was fitted on."
        ),
        *_standings(samples),
        *(_meanings(parent.scaling, card.scaling, scores) if same_points else ()),
        *(() if same_points else _points(parent, card)),
    )


def _standings(samples: Mapping[str, ParentComparison]) -> Iterator[Block]:
    for name, found in samples.items():
        yield measures(
            {"Parent": found.parent, "New card": found.new},
            {
                "Gini": lambda each: percent(each.gini),
                "KS": lambda each: percent(each.ks),
                "Mean PD": lambda each: show(each.mean_pd, ".2%"),
                "Brier score": lambda each: show(each.brier, ".5f"),
                "Hosmer-Lemeshow p": lambda each: p_value(each.hosmer_lemeshow_p),
            },
            title=f"{name}, where the bad rate is {show(found.bad_rate, '.2%')}",
        )
        if found.gini_gain_interval:
            yield paragraph(f"The gain in Gini is {interval(found.gini_gain_interval)}, at 95%.")


def _meanings(old: Scaling, new: Scaling, scores: Tally) -> Iterator[Block]:
    yield paragraph(
        f"Every score is as it was, and means something else: {new.points:g} stood for "
        f"{old.odds:.4g} goods to one bad and now stands for {new.odds:.4g}, and the odds double "
        f"every {new.pdo:.4g} points, not every {old.pdo:.4g}. A cut-off that stays accepts the "
        "same people. To keep its risk instead, move it to the last column."
    )
    cuts = round_cuts(scores)
    frame = pl.DataFrame(
        {
            "Score": cuts,
            "Parent's PD": old.pd(cuts),
            "New PD": new.pd(cuts),
            "Score that now has the parent's PD": new.score(old.pd(cuts)),
        }
    )
    formats = dict(zip(frame.columns, (".0f", ".2%", ".2%", ".1f"), strict=True))
    yield table(frame, formats, title="What a score means")


def _points(parent: Card, card: Card) -> Iterator[Block]:
    old, new = parent.points_table(), card.points_table()
    frame = pl.DataFrame(
        {
            "Characteristic": [each.name for each in card.titled for _ in each.bins],
            "Bin": new["bin"],
            "Parent's share": old["share"],
            "New share": new["share"],
            "Parent's WOE": old["woe"],
            "New WOE": new["woe"],
            "Parent's points": old["points"],
            "New points": new["points"],
        }
    )
    formats = dict(zip(frame.columns[2:6], (".1%", ".1%", ".3f", ".3f"), strict=True))
    yield table(frame, formats, title="The same bins, fitted again", grouped=True)
