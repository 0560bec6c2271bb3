"""What the comparison of reject inference supports, in plain words."""

from collections.abc import Iterator, Sequence

from scorewright.core.rejects.comparison import GIVEN, MethodComparison, MethodFigures
from scorewright.core.rejects.results import RejectResults, SkippedInference

NAMES = {
    "none": "No inference",
    GIVEN: "Given labels only",
    "hard_cutoff": "Hard cutoff",
    "fuzzy": "Fuzzy augmentation",
    "reweighting": "Reweighting",
    "iterative": "Iterative reclassification",
    "parcelling": "Parcelling",
}
USUAL_ODDS_RATIO = 4  # at most
# Past this share of applicants swapped, a decision rests on the uplift.
MANY_SWAPPED = 0.02


def verdict(comparison: MethodComparison) -> str:
    findings = {NAMES[name].lower(): each.finding for name, each in comparison.methods.items()}
    if not any(findings.values()):
        return "Not judged: no holdout has enough goods and bads. Prefer no inference."
    gains, losses = ([n for n, f in findings.items() if f == one] for one in ("gain", "loss"))
    worse = f" The accepts are ranked worse under {_listed(losses)}." if losses else ""
    if gains:
        return (
            f"A gain beyond noise on observed outcomes for {_listed(gains)}.{worse} How the "
            "rejects themselves would behave is still not observed."
        )
    return (
        f"No gain: on observed outcomes, no method beats no inference beyond noise.{worse} No "
        "outcome of a reject is observed, so to use a method is to assume a gain among them."
    )


def coverage(comparison: MethodComparison) -> str:
    share = comparison.overlap.uncovered_share
    if not share:
        return (
            "No part of the population lacks a comparable accept: at least 1 in 20 was accepted "
            "in every band. That holds for what the data shows, not for what else the lender knew."
        )
    return (
        f"{share:.1%} of applicants have no comparable accept: fewer than 1 in 20 of those like "
        "them were accepted. For these, every method extrapolates, and only test lending can tell."
    )


def sensitivity(comparison: MethodComparison) -> str:
    first, last = comparison.sweep[0], comparison.sweep[-1]
    swapped = max(point.swapped_in + point.swapped_out for point in comparison.sweep)
    rests = "rests on" if swapped > MANY_SWAPPED else "hardly depends on"
    return (
        f"From an uplift of {first.uplift:g} to {last.uplift:g}, the approval rate at the same PD "
        f"goes from {first.approval_rate:.1%} to {last.approval_rate:.1%}, and up to {swapped:.1%} "
        f"of decisions differ from those without inference. The cut-off {rests} this assumption."
    )


def why_skipped(skipped: SkippedInference) -> str:
    if skipped.lacking:
        return (
            f"The rejects lack {', '.join(map(repr, skipped.lacking))}, and nothing else makes a "
            "card. No method of reject inference could be compared."
        )
    return (
        "The development sample's months hold no rejects that the card would score, so nothing was "
        "inferred and this is the known good/bad card."
    )


def rejects_warnings(results: RejectResults) -> Iterator[str]:
    """Warnings about the method that the card uses."""
    if isinstance(results, SkippedInference):
        if results.lacking or results.requested:
            yield why_skipped(results)
        return
    outcome = (
        "So the card was built from the features that both accepts and rejects have."
        if results.method != "none"
        else "The card is unchanged, so the rejects' scores take a missing bin and mislead. "
        "Reject inference was compared on the features that both accepts and rejects have."
    )
    if results.lacking:
        yield f"The rejects lack {_listed([*map(repr, results.lacking)])}. {outcome}"
    figures, name = results.comparison.methods[results.method], NAMES[results.method]
    if figures.finding == "loss":
        yield f"{name} ranks the holdout's accepts worse than no inference does."
    if figures.odds_ratio is not None and figures.odds_ratio <= 1:
        yield f"{name} takes the rejects to be no worse than the accepts, which is implausible."
    yield from (f"{name}: {trouble}" for trouble in troubles(figures))


def troubles(figures: MethodFigures) -> Iterator[str]:
    run = figures.diagnostics
    if figures.failure:
        yield f"no card could be fitted. {figures.failure}"
    if run.stop == "cycle":
        yield f"the labels cycled by round {run.rounds}, so the mean over the cycle was used."
    if run.stop == "round limit":
        yield f"the labels had not settled by round {run.rounds}, so the last were used."
    if run.merged_share:
        yield (
            f"{run.merged_share:.1%} of applicants are in bands with no accept, which were merged "
            "into their safer neighbours."
        )
    if run.capped_share:
        yield f"the cap on weights leaves {run.capped_share:.1%} of applicants with no stand-in."
    if run.bands_without_bads:
        yield f"in {run.bands_without_bads} of the bands no accept is bad, so its mean PD was used."


def remarks(figures: MethodFigures) -> Iterator[str]:
    run = figures.diagnostics
    if (figures.odds_ratio or 0) > USUAL_ODDS_RATIO:
        yield "the rejects are taken to be worse than is usual, so check the uplift."
    if run.stop == "settled":
        yield f"the labels settled in round {run.rounds}, which does not show that they are right."
    if run.effective_size is not None:
        yield f"the reweighted accepts say as much as {run.effective_size:,.0f} equal rows."


def _listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"
