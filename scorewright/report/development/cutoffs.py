"""For the committee: the cut-offs as set, the strategy table, and what other rules would choose."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from scorewright.core.card.predicates import in_words
from scorewright.core.card.scaling import Scaling
from scorewright.core.evaluation.samples import FEWEST_SHOWN, SAMPLE_NAMES, SampleName
from scorewright.core.strategy.amounts import Stakes, Strategy, ratio
from scorewright.core.strategy.applicants import Applicants
from scorewright.core.strategy.cutoffs import CutoffResult, break_even_score
from scorewright.core.strategy.policy import Threshold
from scorewright.core.strategy.rules import CutoffRule, UnmetError, choose
from scorewright.report.blocks import (
    Block,
    Figure,
    Section,
    TextTable,
    collapsible,
    figure,
    heading,
    note,
    paragraph,
    section,
    show,
    table,
)
from scorewright.report.comparison import percent
from scorewright.report.development.explorer import explorer
from scorewright.settings.sample import Kind
from scorewright.settings.strategy import Cutoff

TABLE_ROWS = 20
_OTHER_RULES = {
    "ks": "Widest gap (KS)",
    "profit": "Highest profit",
    "same_approval_rate": "Old approval rate",
    "same_bad_rate": "Old bad rate",
}


def cutoffs_section(
    about: Sequence[str],
    applicants: Applicants,
    segments: Mapping[Threshold, Applicants],
    results: Sequence[CutoffResult],
    opening: int,
    settings: Cutoff,
    scaling: Scaling,
) -> Section:
    """`about` says who the applicants are. The explorer starts at `opening`."""
    strategy, stakes = applicants.strategy, settings.stakes
    blocks: list[Block] = [_verdict(results, opening), paragraph(" ".join(about))]
    if len(segments) > 1:
        blocks += [_conditions(segments, results), _by_segment(results)]
        blocks += [heading("One cut-off for everyone, to compare")]
    blocks.append(explorer(strategy, opening, stakes))
    blocks += [*_other_rules(applicants, stakes), _strategy_table(strategy, stakes)]
    if stakes:
        unit = f"each unit of {settings.exposure}" if settings.exposure else "each account"
        blocks.append(
            paragraph(
                f"For {unit}, a good earns {stakes.gain:,g} and a bad costs {stakes.loss:,g}, so "
                "by the card's own odds an applicant breaks even at a score of "
                f"{break_even_score(stakes, scaling):.1f}. Expected loss is what the PDs foretell "
                "for the same accounts. Profit already has the losses taken off."
            )
        )
    for threshold, inside in segments.items():
        if len(segments) > 1 and len(inside) >= 2 * FEWEST_SHOWN:
            own = explorer(inside.strategy, threshold.approve_from, stakes)
            rows = _strategy_table(inside.strategy, stakes)
            blocks.append(collapsible(f"The strategy for {threshold.segment}", own, rows))
    return section("Cut-off", *blocks)


def about_applicants(
    applicants: Applicants, samples: Sequence[SampleName], kind: Kind, inference: str
) -> list[str]:
    """Which rows the committee's figures rest on, and where their outcomes come from."""
    amounts, names = applicants.amounts, " and ".join(SAMPLE_NAMES[s].lower() for s in samples)
    unseen = (
        "the fit never saw" if "development" not in samples else "flatter a card fitted on them"
    )
    observed = np.count_nonzero(amounts.is_observed)
    sentences = [
        f"Cut-offs are chosen and judged on the {len(applicants):,} applicants of the {names} "
        f"sample{'s' * (len(samples) > 1)}, which {unseen}. All count in approval rates, and "
        f"{observed:,} have an observed outcome."
    ]
    if inferred := np.count_nonzero(amounts.is_inferred):
        source = f"reject inference ({inference.replace('_', ' ')})"
        if inference == "none":
            source = "the card's own PDs, which may well be too kind to them"
        sentences.append(
            f"For {inferred:,} past rejects it is inferred from {source}. The rules count both "
            "kinds; a figure that holds inferred outcomes says so."
        )
    if kind not in ("application", "behaviour"):
        sentences.append(f'On a {kind} card, "declined" means picked out for action.')
    return sentences


def cutoff_figure(results: Sequence[CutoffResult], approval_rate: float) -> Figure:
    """For the summary."""
    if not results:
        return figure("Cut-off", "Not set", "the card makes no decision")
    scores = sorted({result.approve_from for result in results})
    span = str(scores[0]) if len(scores) == 1 else f"{scores[0]}\N{EN DASH}{scores[-1]}"
    return figure("Cut-off", span, f"approves {percent(approval_rate)}")


def _verdict(results: Sequence[CutoffResult], opening: int) -> Block:
    if not results:
        return note(
            "It gives a score, a PD and a grade, but no decision. Where a figure needs a cut-off, "
            f"this report supposes {opening}. Set yours under [cutoff] in the project file, or "
            "with the cutoff command.",
            "The card has no cut-off.",
        )
    if len(results) > 1:
        return note(
            "An applicant takes that of the first segment that fits.",
            "Each segment has its own cut-off.",
        )
    (only,) = results
    rest = "Decline the rest."
    if only.refer_from is not None and only.refer_from < only.approve_from:
        referred = f"{only.refer_from} to {only.approve_from - 1} ({percent(only.referral_rate)})"
        rest = f"Refer {referred}, and decline the rest."
    return note(f"{rest} The rule: {only.rule}.", f"Approve at {only.approve_from} and above.")


def _conditions(thresholds: Iterable[Threshold], results: Sequence[CutoffResult]) -> TextTable:
    rows = [
        (t.segment, in_words(t.when) if t.when else "in none of the above", result.rule)
        for t, result in zip(thresholds, results, strict=True)
    ]
    return table(pl.DataFrame(rows, schema=["Segment", "Who is in it", "Rule"], orient="row"))


def _by_segment(results: Sequence[CutoffResult]) -> TextTable:
    """Columns that no segment has a figure for are left out."""
    columns = {
        "segment": ("Segment", ""),
        "rows": ("Rows", ","),
        "approve_from": ("Approve from", "d"),
        "refer_from": ("Refer from", "d"),
        "approval_rate": ("Approved", ".1%"),
        "referral_rate": ("Referred", ".1%"),
        "observed_bad_rate": ("Observed bad rate", ".2%"),
        "inferred_bad_rate": ("Inferred bad rate", ".2%"),
        "observed_profit": ("Observed profit", ",.0f"),
        "inferred_profit": ("Inferred profit", ",.0f"),
        "expected_loss": ("Expected loss", ",.0f"),
    }
    filled = {
        title: [show(value, spec) for value in values]
        for field, (title, spec) in columns.items()
        if any(values := [getattr(result, field) for result in results])
    }
    return table(pl.DataFrame(filled), dict.fromkeys(list(filled)[1:], ">"))


def _other_rules(applicants: Applicants, stakes: Stakes | None) -> Iterator[TextTable]:
    strategy, places = applicants.strategy, {}
    for by, name in _OTHER_RULES.items():
        if stakes or by != "profit":
            try:
                cutoff = choose(CutoffRule(by=by), strategy, stakes, applicants.old_rates)
            except UnmetError:
                continue
            places[name] = strategy.place_of(cutoff)
    places = {n: p for n, p in places.items() if strategy.approved.rows[p] >= FEWEST_SHOWN}
    if places:
        frame, formats = _rows(strategy, list(places.values()), stakes)
        frame = frame.drop("Goods", "Bads", "Odds", "Inferred goods", "Inferred bads", strict=False)
        frame = frame.insert_column(0, pl.Series("Rule", list(places)))
        yield table(frame, formats, title="What other rules would choose")


def _strategy_table(strategy: Strategy, stakes: Stakes | None) -> TextTable:
    places = strategy.steps(TABLE_ROWS, FEWEST_SHOWN)[::-1]
    title = "Strategy table: everyone at or above each cut-off"
    return table(*_rows(strategy, places, stakes), title=title)


def _rows(
    strategy: Strategy, places: list[int], stakes: Stakes | None
) -> tuple[pl.DataFrame, dict[str, str]]:
    approved, inferred = strategy.approved.at(places), strategy.approved.has_inferred
    columns = {
        "Cut-off": (strategy.cutoffs[places], ".0f"),
        "Approved": (strategy.approval_rate[places], ".1%"),
        "Goods": (approved.goods, ",.0f"),
        "Bads": (approved.bads, ",.0f"),
        "Odds": (ratio(approved.goods, approved.bads), ",.1f"),
        "Bad rate": (approved.observed_bad_rate, ".2%"),
    }
    if stakes:
        columns["Profit"] = approved.observed_profit(stakes), ",.0f"
    if inferred:
        columns["Inferred goods"] = approved.inferred_goods, ",.0f"
        columns["Inferred bads"] = approved.inferred_bads, ",.0f"
        columns["Bad rate with inferred"] = approved.bad_rate, ".2%"
    if stakes and inferred:
        columns["Profit with inferred"] = approved.profit(stakes), ",.0f"
    if stakes:
        columns["Expected loss"] = approved.expected_loss(stakes), ",.0f"
    frame = pl.DataFrame({name: values for name, (values, _) in columns.items()})
    return frame, {name: spec for name, (_, spec) in columns.items()}
