"""Reject rules: those adopted, and those that mining proposes."""

from collections.abc import Iterator

from scorewright.core.evaluation.samples import FEWEST_SHOWN, SAMPLE_NAMES
from scorewright.core.segments.results import RuleResult, RuleResults
from scorewright.report import blocks
from scorewright.report.blocks import Row, Section, show
from scorewright.report.comparison import percent
from scorewright.settings.segments import Rules


def rules_warnings(results: RuleResults) -> Iterator[str]:
    for rule in results.rules:
        if rule.name and not (rule.development.rows or rule.held_out.rows):
            yield f"The rule '{rule.name}' hits no labelled case."


def rules_section(results: RuleResults, settings: Rules) -> Section:
    rules, provisional = results.rules, results.provisional
    sample = SAMPLE_NAMES[results.sample].lower()
    bar = f"{settings.min_lift:g} times the overall bad rate"
    if not rules:
        found = (
            f"No rule of up to three conditions finds {settings.min_share:.0%} of cases at {bar}."
        )
        return blocks.section("Reject rules", blocks.paragraph(found))
    listed = blocks.table(
        {
            "Rule": number,
            "Condition": rule.condition,
            "Adopted as": rule.name,
            "Confirmed": rule.confirmed,
        }
        for number, rule in enumerate(rules, 1)
    )
    figures = (_figures(number, rule) for number, rule in enumerate(rules, 1))
    cutoff = "its cut-off" if provisional is None else f"a provisional cut-off of {provisional}"
    return blocks.section(
        "Reject rules",
        blocks.paragraph(
            "An adopted rule declines ahead of the card and gives its name as the reason. The "
            "cut-off's figures count those as declined. To adopt a mined rule, copy "
            f"its condition under [rules.adopt]. A rule is confirmed if its hits in the {sample} "
            f"sample still have {bar}, and more bads than chance explains."
        ),
        listed,
        blocks.table(figures, title=f"In the {sample} sample"),
        blocks.paragraph(
            "Only the first share is of all applicants; the rest is of cases with an outcome. "
            "Overlap is the share of a rule's hits that the rules above it hit too. A rule adds to "
            "the card where its hits have more bads than their PDs expect, and the card would pass "
            f"them at {cutoff}. Rates of under {FEWEST_SHOWN} hits are left out."
        ),
    )


def _figures(number: int, rule: RuleResult) -> Row:
    hits = rule.held_out
    return {
        "Rule": number,
        "Applicants hit": percent(rule.applicant_share),
        "Development lift": show(rule.development.lift, ".2f"),
        "Labelled hit": percent(hits.hit_rate),
        "Bad rate": percent(hits.bad_rate),
        "Lift": show(hits.lift, ".2f"),
        "Overlap": percent(hits.overlap),
        "Bads / expected": show(hits.bads_over_expected, ".2f"),
        "Card passes": percent(hits.approved_share),
        "Their bad rate": percent(hits.approved_bad_rate),
    }
