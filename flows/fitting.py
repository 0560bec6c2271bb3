"""From a prepared sample to a card."""

from scorewright.core.card import Card
from scorewright.flows.findings import Findings
from scorewright.flows.preparation import Prepared
from scorewright.flows.rejects import allow_for_rejects
from scorewright.report.sections.fit import fit_sections
from scorewright.tasks.challengers import challenge_card
from scorewright.tasks.fitting import fit_on_development, special_numbers


def make_card(run: Prepared) -> tuple[Card, Findings]:
    fit = fit_on_development(run.sample, run.features, run.definitions, run.settings.card, run.seed)
    fit, inferred = allow_for_rejects(run, fit)
    findings = Findings(
        sections=fit_sections(fit), documents={"fit": fit}, summary={"method": fit.method}
    )
    findings += inferred
    if (challengers := run.settings.challengers).enabled:
        specials = special_numbers(run.definitions)
        challenge = challenge_card(fit, run.sample, run.features, specials, challengers, run.seed)
        findings += Findings(sections=(challenge.section,))
    return fit.card, findings
