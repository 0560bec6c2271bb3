"""From the known good/bad card to the one that `[rejects]` asks for, with the evidence."""

from scorewright.core.errors import InputError
from scorewright.core.fitting.results import Fit
from scorewright.flows.findings import Findings
from scorewright.flows.preparation import Prepared
from scorewright.report.development.rejects import without_inference
from scorewright.report.development.rejects_words import NO_REJECTS
from scorewright.settings.rejects import Rejects
from scorewright.tasks.rejects.inference import infer_rejects
from scorewright.tasks.rejects.pool import pool_applicants

# The table of labels and weights that a card was fitted on, where they are not the sample's own.
FITTED_ON = "fitted_on"


def allow_for_rejects(run: Prepared, fit: Fit) -> tuple[Fit, Findings]:
    settings, rejects = run.settings, run.settings.rejects
    asked = rejects != Rejects()
    if not asked and (settings.takes_snapshots or not settings.applications.decision):
        return fit, Findings()
    if settings.takes_snapshots:
        raise InputError(f"[rejects] has no use for a {settings.kind} card, which scores accounts.")
    if run.as_of and rejects.other_product:
        raise InputError(
            "--as-of cannot be used with [rejects.other_product], whose outcomes have no date."
        )
    tables = run.sample, run.features, run.definitions
    old_score = settings.applications.old_score
    pool = pool_applicants(
        *tables, fit.card.names, run.inputs["applications"], old_score, rejects.given
    )
    if not (pool.rejects or pool.test_loans):
        warnings = (NO_REJECTS,) if asked else ()
        return fit, Findings(warnings=warnings, sections=(without_inference(NO_REJECTS),))
    found = infer_rejects(fit, pool, *tables, settings.card, rejects.options, run.seed)
    return found.fit, Findings(
        warnings=found.warnings,
        sections=(found.section,),
        tables=found.tables,
        documents={"rejects": found.comparison} if found.comparison else {},
        summary=found.summary,
    )
