"""Reject inference: who was inferred, how each method fared, and what that supports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.rejects.comparison import MethodComparison
from scorewright.core.rejects.groups import ApplicantGroup
from scorewright.core.rejects.options import InferenceOptions
from scorewright.core.rejects.sources import RuleCombination
from scorewright.report import charts
from scorewright.report.blocks import (
    Block,
    Section,
    collapsible,
    figure,
    heading,
    key_figures,
    note,
    paragraph,
    section,
    table,
    warning,
)
from scorewright.report.comparison import percent
from scorewright.report.development import rejects_evidence as evidence
from scorewright.report.development.rejects_words import NAMES, coverage, verdict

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


@dataclass(frozen=True)
class InferenceSetup:
    """What the comparison was made on. `groups` has group, rows, mean_pd and bad_rate."""

    chosen: str
    options: InferenceOptions
    groups: pl.DataFrame
    prior_source: str
    test_loans: int
    other_product: int
    combinations: Sequence[RuleCombination]
    rule_variables: Sequence[str]


def without_inference(reason: str) -> Section:
    return section(TITLE, paragraph(reason))


def rejects_section(
    comparison: MethodComparison, setting: InferenceSetup, warnings: Sequence[str], card: Card
) -> Section:
    judged = comparison.methods["none"].accepts_gini is not None
    rests = "observed outcomes alone" if setting.chosen == "none" else "see its bins below"
    return section(
        TITLE,
        note(verdict(comparison), "What the evidence supports."),
        *map(warning, warnings),
        key_figures(
            figure("This card uses", NAMES[setting.chosen], rests),
            figure(
                "No comparable accept", percent(comparison.overlap.uncovered_share), "of applicants"
            ),
        ),
        *_applicants(comparison, setting),
        *_given_labels(setting),
        *(evidence.observed(comparison, setting.options) if judged else ()),
        *evidence.assumed(comparison),
        *(evidence.bayesian(comparison, setting.prior_source) if judged else ()),
        *evidence.sweep(comparison, setting.options),
        *evidence.points(comparison),
        *(_bins(card) if setting.chosen != "none" else ()),
    )


def _applicants(comparison: MethodComparison, setting: InferenceSetup) -> Iterator[Block]:
    yield heading("The applicants")
    groups = setting.groups.select(
        pl.col("group").alias("Group"),
        pl.col("rows").alias("Rows"),
        pl.col("bad_rate").alias("Observed bad rate"),
        pl.col("mean_pd").alias("Mean PD, no inference"),
        pl.col("group").replace({g.value: words for g, words in _TREATMENT.items()}).alias("Use"),
    )
    yield table(groups, {"Observed bad rate": ".1%", "Mean PD, no inference": ".1%"})
    if ApplicantGroup.POLICY not in groups["Group"]:
        yield paragraph(
            "No exclusion hits a decline, so all are taken as declined on score or judgement. "
            "Name policy and fraud declines under [exclusions]: the card never decides on them."
        )
    yield paragraph(coverage(comparison))
    accepted = comparison.overlap.accepted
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


def _given_labels(setting: InferenceSetup) -> Iterator[Block]:
    if not (setting.test_loans or setting.other_product or setting.combinations):
        return
    yield heading("Given labels")
    yield paragraph("These come first in every method, and only no inference goes without them.")
    if setting.test_loans:
        yield paragraph(
            f"{setting.test_loans:,} development loans were test lending. Each weighs the inverse "
            "of its chance of being drawn, in the holdouts too."
        )
    if setting.other_product:
        yield paragraph(
            f"{setting.other_product:,} development rejects take their outcome on another product. "
            "Those who found credit elsewhere are a selected group, so these are proxies."
        )
    if setting.combinations:
        rows = [
            (" + ".join(c.rules), c.rejects, c.labelled, c.precision) for c in setting.combinations
        ]
        names = ["Rules hit", "Rejects labelled bad", "Accepts", "Their observed bad rate"]
        frame = pl.DataFrame(rows, schema=names, orient="row", infer_schema_length=None)
        yield table(frame, {names[-1]: ".1%"}, title="The multi-rule cross, in development")
    if setting.rule_variables:
        yield paragraph(
            f"Kept out, since the rules read them: {', '.join(setting.rule_variables)}."
        )


def _bins(card: Card) -> Iterator[Block]:
    frame = pl.DataFrame(
        {
            "Characteristic": each.name,
            "Bin": bin_.label,
            "Points": bin_.points,
            "WOE, on both": bin_.woe,
            "Observed goods": bin_.goods,
            "Observed bads": bin_.bads,
            "Inferred goods": float(bin_.inferred_goods),
            "Inferred bads": float(bin_.inferred_bads),
        }
        for each in card.characteristics
        for bin_ in each.bins
    )
    formats = {"WOE, on both": ".3f"} | dict.fromkeys(frame.columns[-4:], ",.1f")
    listed = table(frame, formats, grouped=True)
    yield collapsible("This card's bins, observed and inferred", listed)
