"""From a prepared sample to a card."""

from scorewright.core.card.card import Card
from scorewright.flows.card_sets import by_segment, by_source
from scorewright.flows.findings import Findings
from scorewright.flows.preparation import Prepared
from scorewright.flows.rejects import FITTED_ON, allow_for_rejects
from scorewright.report.development.fit import fit_sections
from scorewright.tasks.model.fitting import fit_on_development, special_numbers
from scorewright.tasks.validation.challengers import challenge_card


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
    card, training = fit.card, inferred.tables.get(FITTED_ON)
    if run.settings.sources:
        card, found = by_source(run, fit, training or run.sample)
        findings = found + findings
    if run.settings.segments.wanted:
        card, found = by_segment(run, fit, card, infers=training is not None)
        findings = found + findings
    if card.variants and training is None:
        # With nothing inferred, a reject's PD is the one that the set gives, not the pooled card.
        findings.tables.pop("reject_pds", None)
    return card, findings
