"""For the committee: who changes sides under the new card, and the decision curve."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from scorewright.core.evaluation.ranking import AucComparison
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.strategy.amounts import Amounts, Strategy
from scorewright.core.strategy.applicants import Applicants
from scorewright.core.strategy.swaps import CELLS, Swap, Swaps
from scorewright.core.values.weights import Floats
from scorewright.report import charts
from scorewright.report.blocks import (
    Block,
    Chart,
    Section,
    TextTable,
    note,
    paragraph,
    section,
    show,
    side_by_side,
    table,
)
from scorewright.report.comparison import p_value, percent

CURVE_POINTS = 50


def swaps_section(swaps: Swaps, ranking: AucComparison | None) -> Section:
    """`ranking` is the new score's against the old one's."""
    inferred = swaps.applicants.amounts.has_inferred
    blocks: list[Block] = [
        _verdict(swaps),
        paragraph(" ".join(_about(swaps, inferred))),
        _totals(swaps, inferred),
        side_by_side(*_curves(swaps.applicants, inferred)),
        _cells(swaps, inferred),
    ]
    if ranking:
        low, high = (100 * end for end in ranking.gini_interval)
        caveat = " The old score chose these accounts, which makes it look weaker than it is."
        blocks.append(
            paragraph(
                f"On observed outcomes, the new card's Gini less the old score's is "
                f"{200 * ranking.difference:+.1f} points (95% interval {low:+.1f} to {high:+.1f}; "
                f"p {p_value(ranking.p_value)}).{caveat * inferred}"
            )
        )
    return section("Swap sets", *blocks)


def _verdict(swaps: Swaps) -> Block:
    rests = " This rests on inferred outcomes." * swaps.applicants.amounts.has_inferred
    if not (better := swaps.gains_on_both):
        text = f"No cut-off approves as many at as low a bad rate.{rests}"
        return note(text, "The new card does not beat the old policy.", "warning")
    span = f"From {better[0]} to {better[-1]}" if len(better) > 1 else f"At {better[0]}"
    text = f"{span}, it approves at least as many at no higher a bad rate.{rests}"
    return note(text, "The new card matches or beats the old policy.", "good")


def _about(swaps: Swaps, inferred: bool) -> Iterator[str]:
    yield (
        "Swap-ins are approved by the new card and were not by the old policy; swap-outs are the "
        "reverse. A referral counts as not approved."
    )
    if swaps.supposed_rate is not None:
        yield (
            f"No old decision is known, so the old policy is supposed to approve the best "
            f"{percent(swaps.supposed_rate)} by the old score, of those who have one."
        )
    if inferred:
        yield (
            "Past rejects have no outcome. What is inferred for them derives from the new card "
            "and so favours it: only a trial can confirm the swap-ins' bad rate."
        )


def _name(swap: Swap) -> str:
    return swap.name if swap.cutoff is None else f"{swap.name} ({swap.cutoff})"


def _outcomes(amounts: Amounts, inferred: bool) -> dict[str, str]:
    def cell(value: Floats, spec: str) -> str:
        return show(float(value) if not 0 < amounts.rows < FEWEST_SHOWN else None, spec)

    cells = {
        "Observed bads": cell(amounts.bads, ",.0f"),
        "Observed bad rate": cell(amounts.observed_bad_rate, ".2%"),
    }
    if inferred:
        cells["Inferred bads"] = cell(amounts.inferred_bads, ",.0f")
        cells["Inferred bad rate"] = cell(amounts.inferred_bad_rate, ".2%")
        cells["Both together"] = cell(amounts.bad_rate, ".2%")
    return cells


def _totals(swaps: Swaps, inferred: bool) -> TextTable:
    policies = {"Old policy": swaps.sets[0].old} | {_name(swap): swap.new for swap in swaps.sets}
    frame = pl.DataFrame(
        {"Policy": name, "Approved": percent(swaps.applicants.share(approved))}
        | _outcomes(approved, inferred)
        for name, approved in policies.items()
    )
    return table(frame, dict.fromkeys(frame.columns[1:], ">"), title="Who is approved")


def _cells(swaps: Swaps, inferred: bool) -> TextTable:
    frame = pl.DataFrame(
        {
            "New cut-off": _name(swap),
            "Set": name,
            "Applicants": show(float(swap.cells.applicants[place]), ",.0f"),
            "Share": percent(swaps.applicants.share(swap.cells.at(place))),
        }
        | _outcomes(swap.cells.at(place), inferred)
        for swap in swaps.sets
        for place, name in enumerate(CELLS)
    ).drop("Both together", strict=False)
    formats = dict.fromkeys(frame.columns[2:], ">")
    return table(frame, formats, title="Who changes sides", grouped=True)


def _curves(applicants: Applicants, inferred: bool) -> Iterator[Chart]:
    # An approved reject raises the approval rate but can show no bad, which would flatter the card.
    observed = applicants.among(~applicants.amounts.is_inferred)
    if inferred and len(observed):
        yield _curve(observed, "Decision curve among past accepts, as observed")
    yield _curve(applicants, "Decision curve" + ", with inferred outcomes" * inferred)


def _curve(applicants: Applicants, title: str) -> Chart:
    strategies, caption = _strategies(applicants)
    curves = [
        pl.DataFrame(
            {
                "Score": name,
                "Approval rate": strategy.approval_rate[places],
                "Bad rate of the approved": strategy.approved.bad_rate[places],
            }
        )
        for name, strategy in strategies.items()
        if (places := strategy.steps(CURVE_POINTS, 2 * FEWEST_SHOWN))
    ]
    return charts.lines(
        pl.concat(curves),
        "Approval rate",
        "Bad rate of the approved",
        "Score",
        title=title,
        caption=caption,
        x_format=".1%",
        y_format=".2%",
        spots={"Old policy": applicants.old_rates} if applicants.old_rates else None,
    )


def _strategies(applicants: Applicants) -> tuple[dict[str, Strategy], str]:
    known = ~np.isnan(applicants.old_scores)
    if known.sum() < FEWEST_SHOWN:
        return {"New card": applicants.strategy}, "Lower is better."
    both = applicants.among(known)
    lacking = f" The curves leave out {(~known).sum():,} rows with no old score." * (
        both is not applicants
    )
    old = Strategy.of(both.old_scores, both.amounts)
    return {"New card": both.strategy, "Old score": old}, f"Lower is better.{lacking}"
