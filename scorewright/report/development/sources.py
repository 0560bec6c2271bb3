"""The data sources' sub-scores, and how each fallback would serve."""

from collections.abc import Iterator

from scorewright.core.card.card import Card
from scorewright.core.card.predicates import in_words
from scorewright.core.segments.results import SourceResults
from scorewright.report import blocks
from scorewright.report.blocks import Block, Section, show
from scorewright.report.comparison import p_value, percent


def sources_warnings(results: SourceResults) -> Iterator[str]:
    return (f"Nothing from the source '{name}' is in the card." for name in results.unused)


def sources_section(results: SourceResults, card: Card) -> Section:
    weights = (
        {
            "Card": title,
            "Sub-score": term.name,
            "Weight": show(term.coefficient, ".3f"),
            "Standard error": show(term.standard_error, ".3f"),
        }
        for title, regression in results.regressions.items()
        for term in regression.terms[1:]
    )
    body: list[Block] = [
        blocks.paragraph(
            "Each source's features make a sub-score, and a logistic regression on those gives the "
            "card. A fallback is the same regression without a source, on the same scale, so "
            "cut-offs keep their meaning. The Model and Selection sections describe one fit on "
            "all candidates, which is shown here for comparison."
        ),
        blocks.table(weights, grouped=True),
    ]
    if card.sources:
        outages = blocks.table(
            {
                "Source": source.name,
                "Blank in development": percent(source.blank_share),
                "Taken to be down when": in_words(source.outage) if source.outage else "told so",
            }
            for source in card.sources
        )
        body.append(outages)
    if results.fallbacks:
        figures = (
            {
                "Card": each.title,
                "Gini": percent(each.gini),
                "Mean PD": show(each.mean_pd, ".2%"),
                "Bad rate": show(each.bad_rate, ".2%"),
                "Hosmer-Lemeshow p": p_value(each.hosmer_lemeshow_p),
            }
            for each in results.fallbacks
        )
        body.append(blocks.table(figures, title="If each scored every held-out case"))
    return blocks.section("Data sources", *body)
