"""See how a card and its cut-offs treat the groups of each protected column."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from scorewright.core.card.card import Card, bins_of
from scorewright.core.evaluation.samples import SAMPLE_NAMES
from scorewright.core.strategy.fairness import FairnessResults, FairnessSample, assess
from scorewright.core.strategy.policy import APPROVE
from scorewright.runtime.step import step
from scorewright.settings.strategy import Cutoff
from scorewright.tasks.strategy.cases import GROUP, DecisionTables
from scorewright.tasks.strategy.population import Population


@step("Assess fairness")
def assess_fairness(
    out: Path,
    tables: DecisionTables,
    card: Card,
    protected: Sequence[str],
    cutoff: Cutoff,
    provisional: int | None,
) -> FairnessResults:
    """On all three samples: the fit never saw the groups, and small ones need every row."""
    population = Population.read(tables, cutoff, card.policy.rules)
    rows = population.in_samples(*SAMPLE_NAMES)
    cases = population.cases
    if provisional is None:
        approved = population.decisions(card.policy) == APPROVE
    else:
        approved = (cases["score"] >= provisional) & pl.Series(~population.never_approved)
    cases = cases.filter(rows)
    places = tables.cases.read(["scorable"]).to_series().arg_true().to_numpy()[rows]
    bins = bins_of(card.place(tables.features.read(list(card.columns))))[places]
    sample = FairnessSample(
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
        name: assess(cases[GROUP + name], sample, card) if GROUP + name in cases else None
        for name in protected
    }
    return FairnessResults(columns=found, provisional=provisional)
