"""From the pooled fit to a set of cards: sub-scores by data source, and a card per segment."""

from dataclasses import replace

from scorewright.core.card.card import Card, Variant
from scorewright.core.card.scaling import Scaling
from scorewright.core.fitting.options import CardOptions
from scorewright.core.fitting.results import Fit
from scorewright.core.fitting.shortlist import NoCardError
from scorewright.core.rejects.cards import options_for
from scorewright.core.segments.combining import FINE
from scorewright.flows.findings import Findings
from scorewright.flows.preparation import Prepared
from scorewright.flows.rejects import FITTED_ON, allow_for_rejects
from scorewright.runtime.mapping import mapped
from scorewright.storage.table import Table
from scorewright.tasks.model.fitting import fit_on_development
from scorewright.tasks.segments.finding import AlignedCard, align_card, find_segments
from scorewright.tasks.segments.review import review_segments
from scorewright.tasks.segments.sources import (
    CombinedSources,
    SourceGroup,
    combine_sources,
    group_by_source,
    review_sources,
)

CARDS_AT_ONCE = 2


def by_source(run: Prepared, pooled: Fit, training: Table) -> tuple[Card, Findings]:
    combined = _combine(run, pooled, training, run.settings.card.scaling)
    review = review_sources(combined, pooled.card, run.sample, run.features)
    idle = run.settings.sources.keys() - {source.name for source in combined.card.sources}
    return combined.card, Findings(
        warnings=tuple(
            f"Nothing from the source '{name}' is in the card." for name in sorted(idle)
        ),
        sections=(review.section,),
        summary={"sources": review.served},
    )


def by_segment(run: Prepared, pooled: Fit, card: Card, infers: bool) -> tuple[Card, Findings]:
    """With `infers`, each segment's rejects are inferred from its own accepts."""
    settings = run.settings.segments
    found = find_segments(run.sample, run.features, run.definitions, pooled, settings, run.seed)
    fitted = mapped(
        "Make a segment's card",
        lambda sample: _segment_card(run, pooled, card, sample, infers),
        found.samples.values(),
        CARDS_AT_ONCE,
    )
    own = {
        n: each for n, each in zip(found.samples, fitted, strict=True) if isinstance(each, tuple)
    }
    unfitted = {
        n: each for n, each in zip(found.samples, fitted, strict=True) if isinstance(each, str)
    }
    unfitted |= {
        name: f"It has {bads:,} bads in development, and a card needs {settings.min_bads:,}."
        for name, bads in found.too_few_bads.items()
    }
    variants = (
        Variant(segment=n, characteristics=a.card.characteristics) for n, (a, _) in own.items()
    )
    card = card.model_copy(
        update={"segments": found.routing, "variants": (*variants, *card.variants)}
    )
    lines = {name: aligned.line for name, (aligned, _) in own.items()}
    tables = run.sample, run.features, run.definitions
    review = review_segments(card, pooled, lines, unfitted, *tables, run.seed)
    return card, Findings(
        warnings=review.warnings,
        sections=(review.section,),
        tables={
            f"{FITTED_ON}_segment_{found.routing.names.index(name) + 1}": table
            for name, (_, inferred) in own.items()
            if (table := inferred.tables.get(FITTED_ON))
        },
        summary={"segments": review.findings},
    )


def _segment_card(
    run: Prepared, pooled: Fit, whole: Card, sample: Table, infers: bool
) -> tuple[AlignedCard, Findings] | str:
    """Made as the pooled card was, from the segment's own cases; or else why it cannot be."""
    settings = run.settings.model_copy(update={"card": _fine(run.settings.card, pooled)})
    own = replace(run, sample=sample, project=run.project.model_copy(update={"settings": settings}))
    try:
        fit = fit_on_development(sample, run.features, run.definitions, settings.card, run.seed)
        fit, inferred = allow_for_rejects(own, fit) if infers else (fit, Findings())
        fine, training = fit.card, inferred.tables.get(FITTED_ON, sample)
        if settings.sources:
            # A source that the pooled card does without has no fallback, so none may lean on it.
            fine = _combine(own, fit, training, FINE, {s.name for s in whole.sources}).card
    except NoCardError as error:
        return str(error)
    return align_card(fine, training, run.features, whole.scaling), inferred


def _combine(
    run: Prepared, fit: Fit, training: Table, scale: Scaling, only: set[str] | None = None
) -> CombinedSources:
    """With `only`, a segment's card from those sources. Without, the pooled one and fallbacks."""
    sources, tables = run.settings.sources, (run.features, run.definitions)
    names = [each.name for each in fit.candidates]
    groups = group_by_source(run.sample, *tables, names, sources)
    groups = tuple(group for group in groups if only is None or set(group.needs) <= only)

    def sub_card(group: SourceGroup) -> Card | None:
        options = options_for(_fine(run.settings.card, fit), list(group.names))
        definitions = run.definitions.only(group.names)
        try:
            found = fit_on_development(group.sample, run.features, definitions, options, run.seed)
        except NoCardError:
            return None
        return found.card

    cards = mapped("Make a source's card", sub_card, groups, CARDS_AT_ONCE)
    if not (made := [(group, card) for group, card in zip(groups, cards, strict=True) if card]):
        raise NoCardError("[sources] No source's features can tell goods from bads.")
    return combine_sources(made, training, *tables, sources, scale, fallbacks=only is None)


def _fine(options: CardOptions, pooled: Fit) -> CardOptions:
    """The method that the pooled sample chose, on a scale that leaves the rounding until last."""
    return options.model_copy(update={"method": pooled.method} | FINE.model_dump())
