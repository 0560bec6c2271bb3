"""From a card to its finished run: judge it, and write the folder."""

from scorewright.core.card import Card
from scorewright.flows.findings import Findings
from scorewright.flows.preparation import Prepared
from scorewright.report.sections.contracts import contracts_section
from scorewright.report.sections.features import features_section
from scorewright.report.sections.gates import summary_section
from scorewright.tasks.contracts import check_scores
from scorewright.tasks.evaluation import evaluate_card
from scorewright.tasks.first_look import take_first_look
from scorewright.tasks.fitting import special_numbers
from scorewright.tasks.publish import Contents, public_tables, publish
from scorewright.tasks.summaries import Development


def conclude(flow: str, run: Prepared, card: Card, findings: Findings) -> Development:
    settings, sample, features = run.settings, run.sample, run.features
    judged = evaluate_card(card, sample, features, settings.gates, settings.kind)
    points = [[bin_.points for bin_ in each.bins] for each in card.characteristics]
    span = sum(map(min, points)), sum(map(max, points))
    checks = run.checks + check_scores(judged.scores, sample, *span)
    specials = special_numbers(run.definitions)
    first_look = take_first_look(sample, features, specials, settings.first_look, run.seed)
    tables = public_tables(
        sample, features, run.definitions.names, judged.scores, settings.takes_snapshots
    )

    warnings = (
        *findings.warnings,
        *judged.warnings,
        *run.book.warnings,
        *run.analysis.warnings,
        *run.counted.warnings,
    )
    gates, points_table, *evidence = judged.sections
    contents = Contents(
        title=f"{settings.kind.capitalize()} scorecard",
        sections=(
            summary_section(card, judged.metrics, judged.gates, warnings),
            gates,
            points_table,
            run.counted.section,
            *evidence,
            *findings.sections,
            *run.analysis.sections,
            features_section(run.definitions, card.names, run.feature_notes, run.crosses),
            first_look,
            contracts_section(checks),
        ),
        tables=tables | run.analysis.tables | findings.tables,
        documents={"card": card, "features": run.definitions.only(card.names)} | findings.documents,
    )
    summary = Development(
        kind=settings.kind,
        window_months=run.label.window_months,
        label=run.label,
        data_end=run.book.data_end,
        exclusions=run.counted.exclusions,
        withheld=run.withheld,
        characteristics=tuple(card.names),
        metrics=judged.metrics,
        gini_with_indeterminates=judged.gini_with_indeterminates,
        gates=judged.gates,
        gates_passed=judged.gates_passed,
        warnings=warnings,
        **findings.summary,
    )
    return publish(flow, run.project, run.as_of, run.inputs.fingerprints, contents, summary)
