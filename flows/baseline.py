"""The stage that leaves a run with the baseline for its card's monitoring."""

from scorewright.core.card.card import Card
from scorewright.flows.findings import Findings
from scorewright.flows.preparation import Prepared
from scorewright.tasks.inputs.schemas import column_schemas
from scorewright.tasks.monitoring.baseline import early_measures, freeze_rows
from scorewright.tasks.monitoring.cohorts import Details, follow_outcomes, score_cases


def freeze_baseline(run: Prepared, card: Card) -> Findings:
    settings, book = run.settings, run.book
    cases, early = run.cases, early_measures(run.label, settings)
    outcomes = None
    if early and book.data_end:
        outcomes = follow_outcomes(cases, book.account_months, early, book.data_end)
    applications, details = run.inputs["applications"], Details.of(settings)
    rows = score_cases(card, cases, run.features, applications, details, outcomes)
    by = settings.monitoring.by
    # An excluded account takes no snapshot, so the sample does not count it month by month.
    exclusions = [] if settings.takes_snapshots else list(settings.exclusions)
    readings = column_schemas(run.inputs.tables, settings, run.definitions)
    frozen = freeze_rows(
        card, rows, run.sample, run.label, early, by, book.data_end, exclusions, readings
    )
    return Findings(documents={"baseline": frozen})
