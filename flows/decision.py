"""From a judged card to the contents of its run: grades, cut-offs, reasons and fairness.

Nothing here reads the raw tables, so `cutoff` can do it all again from a run's folder.
"""

from dataclasses import dataclass
from typing import Any

from scorewright.core.card.card import Card
from scorewright.core.features.definitions import FeatureSet
from scorewright.flows.findings import Findings
from scorewright.report.blocks import part
from scorewright.report.development.gates import summary_section
from scorewright.settings.project import Settings
from scorewright.storage.table import Table
from scorewright.tasks.model.input_schema import with_input_schema
from scorewright.tasks.monitoring.baseline import MonitoringBaseline
from scorewright.tasks.publish.run_folder import Contents, published_names, under_own_names
from scorewright.tasks.publish.summaries import DevelopmentSummary, ModelReport
from scorewright.tasks.strategy.cases import DecisionTables, refuse_barred
from scorewright.tasks.strategy.fairness import assess_fairness
from scorewright.tasks.strategy.policy import StrategyResults, set_policy
from scorewright.tasks.strategy.reasons import learn_reasons
from scorewright.tasks.strategy.rules import adopted_rules, review_rules


@dataclass(frozen=True)
class Judged:
    """A run before its policy is set."""

    card: Card
    candidates: FeatureSet
    protected: tuple[str, ...]
    dossier: ModelReport
    tables: dict[str, Table]
    documents: dict[str, Any]
    summary: DevelopmentSummary


def decide(judged: Judged, settings: Settings) -> tuple[Contents, DevelopmentSummary]:
    refuse_barred(settings, judged.candidates, judged.protected)
    tables, dossier, summary = judged.tables, judged.dossier, judged.summary
    names, scaling = published_names(judged.card, judged.candidates), judged.card.scaling
    features = under_own_names(tables["features"], names)
    kept = DecisionTables(
        cases=tables["cases"],
        features=features,
        scores=tables["scores"],
        candidates=names,
        characteristics=judged.card.names,
    )

    decided = set_policy(
        kept,
        scaling,
        settings.grades,
        settings.cutoff,
        summary.kind,
        tables.get("reject_pds"),
        adopted_rules(judged.card, judged.candidates, settings),
    )
    card = judged.card.model_copy(update={"policy": decided.policy})
    card = with_input_schema(card, kept.scan, judged.candidates, settings.applications)
    approval = max((cutoff.approve_from for cutoff in card.policy.cutoffs), default=None)
    learned = learn_reasons(card, kept.cases, features, settings.reasons, approval)
    card = learned.card
    fairness = _fairness(kept, card, judged.protected, settings, decided)
    rules = _rules(kept, card, judged.candidates, settings, decided)

    warnings = (
        *dossier.warnings,
        *rules.warnings,
        *fairness.warnings,
        *decided.warnings,
        *learned.warnings,
    )
    sections = (
        summary_section(card, summary.metrics, summary.gates, warnings, [decided.figure]),
        *part("For the committee", *decided.sections, *rules.sections, *fairness.sections),
        *part("The card", *dossier.card, learned.section),
        *part("For the validator", *dossier.evidence),
        *part("Appendices", *dossier.appendices),
    )
    documents = {
        "card": card,
        "features": judged.candidates.only(card.inputs),
        "candidates": judged.candidates,
        "report": dossier,
        "baseline": MonitoringBaseline.model_validate(judged.documents["baseline"]).with_rules(
            decided.rule_hits
        ),
    }
    contents = Contents(
        title=f"{summary.kind.capitalize()} scorecard",
        sections=sections,
        tables=tables | decided.tables,
        documents=judged.documents | documents,
        parent=summary.parent,
    )
    found = {"grades": card.policy.grades, "cutoffs": decided.cutoffs, "warnings": warnings}
    return contents, summary.model_copy(update=found | fairness.summary | rules.summary)


def _rules(
    kept: DecisionTables,
    card: Card,
    candidates: FeatureSet,
    settings: Settings,
    decided: StrategyResults,
) -> Findings:
    if not (settings.rules.mine or settings.rules.adopt):
        return Findings(summary={"rules": None})
    found = review_rules(
        kept,
        card,
        candidates,
        settings.rules,
        settings.cutoff,
        decided.supposed,
        settings.split.seed,
    )
    return Findings(found.warnings, (found.section,), summary={"rules": found.rules})


def _fairness(
    kept: DecisionTables,
    card: Card,
    protected: tuple[str, ...],
    settings: Settings,
    decided: StrategyResults,
) -> Findings:
    if not protected:
        return Findings()
    found = assess_fairness(kept, card, protected, settings.cutoff, decided.supposed)
    return Findings(found.warnings, (found.section,), summary={"fairness": found.columns})
