"""Reject inference: who was inferred, how each method fared, and what that supports."""

from collections.abc import Iterator

import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.rejects.results import (
    ApplicantGroup,
    InferenceResults,
    RejectResults,
    SkippedInference,
)
from scorewright.report import blocks, charts
from scorewright.report.blocks import Block, Section, show
from scorewright.report.comparison import percent
from scorewright.report.development import rejects_evidence as evidence
from scorewright.report.development import rejects_words as words

TITLE = "Reject inference"
_TREATMENT = {
    ApplicantGroup.ACCEPTS: "Their observed outcomes stand for all who were approved",
    ApplicantGroup.NOT_TAKEN_UP: "Never inferred; counted with the approved",
    ApplicantGroup.UNLABELLED: "Indeterminate, immature or unknown; counted with the approved",
    ApplicantGroup.REJECTS: "Inferred in development; in the holdouts, used only to judge",
    ApplicantGroup.TESTED: "Not inferred; the test loans' weights stand for them",
    ApplicantGroup.OUTSIDE: "Left out; from a month or customer that no sample takes",
    ApplicantGroup.POLICY: "Never inferred; an exclusion names them",
}


def rejects_section(results: RejectResults, card: Card) -> Section:
    """`card` is the one that reject inference fitted, before any sources or segments."""
    if isinstance(results, SkippedInference):
        return blocks.section(TITLE, blocks.paragraph(words.why_skipped(results)))
    comparison = results.comparison
    has_holdout = comparison.methods["none"].accepts_gini is not None
    uncovered = percent(comparison.overlap.uncovered_share)
    rests = "observed outcomes alone" if results.method == "none" else "see its bins below"
    return blocks.section(
        TITLE,
        blocks.note(words.verdict(comparison), "What the evidence supports."),
        *map(blocks.warning, words.rejects_warnings(results)),
        blocks.key_figures(
            blocks.figure("This card uses", words.NAMES[results.method], rests),
            blocks.figure("No comparable accept", uncovered, "of applicants"),
        ),
        *_applicants(results),
        *_given_labels(results),
        *(evidence.observed(comparison, results.options) if has_holdout else ()),
        *evidence.assumed(comparison),
        *(evidence.bayesian(results) if has_holdout else ()),
        *evidence.sweep(comparison, results.options),
        *evidence.points(comparison),
        *(_bins(card) if results.method != "none" else ()),
    )


def _applicants(results: InferenceResults) -> Iterator[Block]:
    yield blocks.heading("The applicants")
    yield blocks.table(
        {
            "Group": each.group.value,
            "Rows": each.rows,
            "Observed bad rate": percent(each.bad_rate),
            "Mean PD, no inference": percent(each.mean_pd),
            "Use": _TREATMENT[each.group],
        }
        for each in results.groups
    )
    if all(each.group != ApplicantGroup.POLICY for each in results.groups):
        yield blocks.paragraph(
            "No exclusion hits a decline, so all are taken as declined on score or judgement. "
            "Name policy and fraud declines under [exclusions]: the card never decides on them."
        )
    yield blocks.paragraph(words.coverage(results.comparison))
    accepted = results.comparison.overlap.accepted
    yield charts.bars(
        pl.DataFrame({"Band": [str(n + 1) for n in range(len(accepted))], "Accepted": accepted}),
        "Band",
        "Accepted",
        title="Share accepted, from the applicants least likely to be",
        caption="Development applicants in equal bands of a model of acceptance, which reads the "
        "card's characteristics and the old score, if there is one.",
        y_format=".0%",
        height=200,
    )


def _given_labels(results: InferenceResults) -> Iterator[Block]:
    if not (results.test_loans or results.other_product or results.combinations):
        return
    yield blocks.heading("Given labels")
    yield blocks.paragraph(
        "These come first in every method, and only no inference goes without them."
    )
    if results.test_loans:
        yield blocks.paragraph(
            f"{results.test_loans:,} development loans were test lending. Each weighs the inverse "
            "of its chance of being drawn, in the holdouts too."
        )
    if results.other_product:
        yield blocks.paragraph(
            f"{results.other_product:,} development rejects take their outcome on another product. "
            "Those who found credit elsewhere are a selected group, so these are proxies."
        )
    if results.combinations:
        rows = [
            (" + ".join(c.rules), c.rejects, c.labelled, c.precision) for c in results.combinations
        ]
        names = ["Rules hit", "Rejects labelled bad", "Accepts", "Their observed bad rate"]
        frame = pl.DataFrame(rows, schema=names, orient="row", infer_schema_length=None)
        yield blocks.table(frame, {names[-1]: ".1%"}, title="The multi-rule cross, in development")
    if results.rule_variables:
        yield blocks.paragraph(
            f"Kept out, since the rules read them: {', '.join(results.rule_variables)}."
        )


def _bins(card: Card) -> Iterator[Block]:
    rows = (
        {
            "Characteristic": each.name,
            "Bin": bin_.label,
            "Points": bin_.points,
            "WOE, on both": show(bin_.woe, ".3f"),
            "Observed goods": show(bin_.goods, ",.1f"),
            "Observed bads": show(bin_.bads, ",.1f"),
            "Inferred goods": show(bin_.inferred_goods, ",.1f"),
            "Inferred bads": show(bin_.inferred_bads, ",.1f"),
        }
        for each in card.characteristics
        for bin_ in each.bins
    )
    listed = blocks.table(rows, grouped=True)
    yield blocks.collapsible("This card's bins, observed and inferred", listed)
