"""See how a card and its cut-offs treat the groups of each protected column."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from scorewright.core.card.card import Card, bins_of
from scorewright.core.evaluation.samples import SAMPLE_NAMES
from scorewright.core.strategy.fairness import Fairness, FairnessSample, assess
from scorewright.core.strategy.policy import APPROVE
from scorewright.core.value import Value
from scorewright.report.blocks import Section
from scorewright.report.development.fairness import fairness_section, fairness_warnings
from scorewright.runtime.step import step
from scorewright.settings.strategy import Cutoff
from scorewright.tasks.strategy.cases import GROUP, DecisionTables
from scorewright.tasks.strategy.population import Population


class FairnessResults(Value):
    """None is a column that the applications lack."""

    columns: dict[str, Fairness | None]
    warnings: tuple[str, ...]
    section: Section


@step("Assess fairness")
def assess_fairness(
    out: Path,
    kept: DecisionTables,
    card: Card,
    protected: Sequence[str],
    cutoff: Cutoff,
    supposed: int | None,
) -> FairnessResults:
    """On all three samples: the fit never saw the groups, and small ones need every row."""
    population = Population.read(kept, cutoff, card.policy.rules)
    rows = population.in_samples(*SAMPLE_NAMES)
    cases = population.cases
    if supposed is None:
        approved = population.decisions(card.policy) == APPROVE
    else:
        approved = (cases["score"] >= supposed) & pl.Series(~population.ruled_out)
    cases = cases.filter(rows)
    places = kept.cases.read(["scorable"]).to_series().arg_true().to_numpy()[rows]
    bins = bins_of(card.place(kept.features.read(list(card.columns))))[places]
    treated = FairnessSample(
        weights=cases["weight"].to_numpy(),
        labels=cases["label"].to_numpy(),
        pds=cases["pd"].to_numpy(),
        approved=approved.to_numpy()[rows],
        old_approved=population.old_approved(rows),
        bins={
            codes.name: codes.alias("code").cast(pl.Int16).fill_null(-1).to_numpy()
            for codes in bins
        },
    )
    found = {
        name: assess(cases[GROUP + name], treated, card) if GROUP + name in cases else None
        for name in protected
    }
    section = fairness_section(found, supposed)
    return FairnessResults(columns=found, warnings=tuple(fairness_warnings(found)), section=section)
