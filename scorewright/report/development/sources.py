"""The data sources' sub-scores, and how each fallback would serve."""

from collections.abc import Iterator

import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.card.predicates import in_words
from scorewright.core.segments.results import SourceResults
from scorewright.report.blocks import Block, Section, paragraph, section, table
from scorewright.report.comparison import p_value


def sources_warnings(results: SourceResults) -> Iterator[str]:
    return (f"Nothing from the source '{name}' is in the card." for name in results.unused)


def sources_section(results: SourceResults, card: Card) -> Section:
    weights = pl.DataFrame(
        {
            "Card": title,
            "Sub-score": term.name,
            "Weight": term.coefficient,
            "Standard error": term.standard_error,
        }
        for title, regression in results.regressions.items()
        for term in regression.terms[1:]
    )
    blocks: list[Block] = [
        paragraph(
            "Each source's features make a sub-score, and a logistic regression on those gives the "
            "card. A fallback is the same regression without a source, on the same scale, so "
            "cut-offs keep their meaning. The Model and Selection sections describe one fit on "
            "all candidates, which is shown here for comparison."
        ),
        table(weights, {"Weight": ".3f", "Standard error": ".3f"}, grouped=True),
    ]
    if card.sources:
        outages = pl.DataFrame(
            {
                "Source": source.name,
                "Blank in development": source.blank_share,
                "Taken to be down when": in_words(source.outage) if source.outage else "told so",
            }
            for source in card.sources
        )
        blocks.append(table(outages, {"Blank in development": ".1%"}))
    if results.fallbacks:
        figures = pl.DataFrame(
            {
                "Card": each.title,
                "Gini": each.gini,
                "Mean PD": each.mean_pd,
                "Bad rate": each.bad_rate,
                "Hosmer-Lemeshow p": p_value(each.hosmer_lemeshow_p),
            }
            for each in results.fallbacks
        )
        formats = {"Gini": ".1%", "Mean PD": ".2%", "Bad rate": ".2%", "Hosmer-Lemeshow p": ">"}
        blocks.append(table(figures, formats, title="If each scored every held-out case"))
    return section("Data sources", *blocks)
