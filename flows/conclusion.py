"""From a card to its finished run: judge it, set its policy, and write the folder."""

from functools import partial

from scorewright.core.card.card import Card
from scorewright.core.checks import Checks
from scorewright.flows.baseline import freeze_baseline
from scorewright.flows.decision import Judged, decide
from scorewright.flows.findings import Findings
from scorewright.flows.preparation import Prepared
from scorewright.report.blocks import Section
from scorewright.report.contracts import contracts_section
from scorewright.report.development.features import features_section
from scorewright.report.development.inputs import inputs_section, withheld_warnings
from scorewright.tasks.features.profile import profile_features
from scorewright.tasks.inputs.contracts import check_scores
from scorewright.tasks.model.fitting import special_numbers
from scorewright.tasks.model.input_schema import scan_column, with_input_schema
from scorewright.tasks.publish.run_folder import public_tables, publish, published_names
from scorewright.tasks.publish.summaries import DevelopmentSummary, ModelReport
from scorewright.tasks.strategy.cases import further_columns, keep_cases, with_columns
from scorewright.tasks.validation.evaluation import Evaluation, evaluate_card


def conclude(
    flow: str, run: Prepared, card: Card, findings: Findings, parent: str | None = None
) -> DevelopmentSummary:
    """`parent` names the run that the card was derived from."""
    settings, sample, features = run.settings, run.sample, run.features
    card = with_input_schema(
        card, partial(scan_column, features), run.definitions, settings.applications
    )
    evaluation = evaluate_card(card, sample, features, settings.gates, settings.kind)
    checks = run.checks + check_scores(evaluation.scores, sample, *card.score_range)
    specials = special_numbers(run.definitions)
    first_look = profile_features(sample, features, specials, settings.first_look, run.seed)
    findings += freeze_baseline(run, card)

    applications, protected = run.inputs["applications"], settings.features.protected
    columns = further_columns(settings, run.definitions, applications)
    tables = public_tables(
        sample,
        features,
        published_names(card, run.definitions),
        evaluation.scores,
        settings.takes_snapshots,
    )
    old_score, reject_pds = settings.applications.old_score, findings.tables.get("reject_pds")
    cases = keep_cases(sample, applications, old_score, protected, columns, reject_pds)

    judged = Judged(
        card=card,
        candidates=with_columns(run.definitions, columns),
        protected=protected,
        dossier=_dossier(run, card, findings, evaluation, first_look, checks),
        tables=tables | {"cases": cases} | run.analysis.tables | findings.tables,
        documents=findings.documents,
        summary=_summary(run, card, findings, evaluation, parent),
    )
    return publish(flow, run.project, run.as_of, run.inputs.fingerprints, *decide(judged, settings))


def _dossier(
    run: Prepared,
    card: Card,
    findings: Findings,
    evaluation: Evaluation,
    first_look: Section,
    checks: Checks,
) -> ModelReport:
    gates, points_table, *evidence = evaluation.sections
    return ModelReport(
        warnings=(
            *findings.warnings,
            *evaluation.warnings,
            *withheld_warnings(run.withheld),
            *run.book.warnings,
            *run.analysis.warnings,
            *run.counted.warnings,
        ),
        card=(points_table,),
        evidence=(gates, run.counted.section, *evidence, *findings.sections),
        appendices=(
            *run.analysis.sections,
            features_section(run.definitions, card.names, run.feature_notes, run.crosses),
            inputs_section(run.withheld, run.inputs.notes),
            first_look,
            contracts_section(checks),
        ),
    )


def _summary(
    run: Prepared, card: Card, findings: Findings, evaluation: Evaluation, parent: str | None
) -> DevelopmentSummary:
    return DevelopmentSummary(
        kind=run.settings.kind,
        window_months=run.label.window_months,
        label=run.label,
        data_end=run.book.data_end,
        exclusions=run.counted.exclusions,
        withheld=run.withheld,
        characteristics=tuple(card.names),
        metrics=evaluation.metrics,
        gini_with_indeterminates=evaluation.gini_with_indeterminates,
        gates=evaluation.gates,
        gates_passed=evaluation.gates_passed,
        parent=parent,
        **findings.summary,
    )
