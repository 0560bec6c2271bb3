"""For the committee: who changes sides under the new card, and the decision curve."""

from collections.abc import Iterator

from scorewright.core.strategy.swaps import CELLS, DecisionCurve, SwapAnalysis, SwapGroup, SwapSet
from scorewright.report import blocks, charts
from scorewright.report.blocks import Block, Chart, Section, TextTable, show
from scorewright.report.comparison import p_value, percent, stacked


def swaps_section(swaps: SwapAnalysis) -> Section:
    inferred = swaps.has_inferred
    body: list[Block] = [
        _verdict(swaps),
        blocks.paragraph(" ".join(_about(swaps, inferred))),
        _totals(swaps, inferred),
        blocks.side_by_side(*_curves(swaps)),
        _cells(swaps, inferred),
    ]
    if ranking := swaps.ranking:
        low, high = (100 * end for end in ranking.gini_interval)
        caveat = " The old score chose these accounts, which makes it look weaker than it is."
        body.append(
            blocks.paragraph(
                f"On observed outcomes, the new card's Gini less the old score's is "
                f"{200 * ranking.difference:+.1f} points (95% interval {low:+.1f} to {high:+.1f}; "
                f"p {p_value(ranking.p_value)}).{caveat * inferred}"
            )
        )
    return blocks.section("Swap sets", *body)


def _verdict(swaps: SwapAnalysis) -> Block:
    rests = " This rests on inferred outcomes." * swaps.has_inferred
    if not (better := swaps.gains_on_both):
        text = f"No cut-off approves as many at as low a bad rate.{rests}"
        return blocks.note(text, "The new card does not beat the old policy.", "warning")
    span = f"From {better[0]} to {better[-1]}" if len(better) > 1 else f"At {better[0]}"
    text = f"{span}, it approves at least as many at no higher a bad rate.{rests}"
    return blocks.note(text, "The new card matches or beats the old policy.", "good")


def _about(swaps: SwapAnalysis, inferred: bool) -> Iterator[str]:
    yield (
        "Swap-ins are approved by the new card and were not by the old policy; swap-outs are the "
        "reverse. A referral counts as not approved."
    )
    if swaps.assumed_rate is not None:
        yield (
            f"No old decision is known, so the old policy is assumed to approve the best "
            f"{percent(swaps.assumed_rate)} by the old score, of those who have one."
        )
    if inferred:
        yield (
            "Past rejects have no outcome. What is inferred for them derives from the new card "
            "and so favours it: only a trial can confirm the swap-ins' bad rate."
        )


def _name(swap: SwapSet) -> str:
    return swap.name if swap.cutoff is None else f"{swap.name} ({swap.cutoff})"


def _outcomes(group: SwapGroup, inferred: bool) -> dict[str, str]:
    cells = {
        "Observed bads": show(group.bads, ",.0f"),
        "Observed bad rate": show(group.observed_bad_rate, ".2%"),
    }
    if inferred:
        cells["Inferred bads"] = show(group.inferred_bads, ",.0f")
        cells["Inferred bad rate"] = show(group.inferred_bad_rate, ".2%")
    return cells


def _totals(swaps: SwapAnalysis, inferred: bool) -> TextTable:
    policies = {"Old policy": swaps.old_approved} | {_name(s): s.approved for s in swaps.sets}
    rows = (
        {"Policy": name, "Approved": percent(approved.share)}
        | _outcomes(approved, inferred)
        | ({"Both together": show(approved.bad_rate, ".2%")} if inferred else {})
        for name, approved in policies.items()
    )
    return blocks.table(rows, title="Who is approved")


def _cells(swaps: SwapAnalysis, inferred: bool) -> TextTable:
    rows = (
        {
            "New cut-off": _name(swap),
            "Set": name,
            "Applicants": show(cell.applicants, ",.0f"),
            "Share": percent(cell.share),
        }
        | _outcomes(cell, inferred)
        for swap in swaps.sets
        for name, cell in zip(CELLS, swap.cells, strict=True)
    )
    return blocks.table(rows, title="Who changes sides", grouped=True)


def _curves(swaps: SwapAnalysis) -> Iterator[Chart]:
    if swaps.accepts_curve:
        yield _curve(swaps.accepts_curve, "Decision curve among past accepts, as observed")
    yield _curve(swaps.curve, "Decision curve" + ", with inferred outcomes" * swaps.has_inferred)


def _curve(curve: DecisionCurve, title: str) -> Chart:
    lines = {"New card": curve.new} | ({} if curve.old is None else {"Old score": curve.old})
    axes = {"approval_rate": "Approval rate", "bad_rate": "Bad rate of the approved"}
    lacking = f" The curves leave out {curve.left_out:,} rows with no old score."
    return charts.lines(
        stacked(lines, "Score").rename(axes),
        axes["approval_rate"],
        axes["bad_rate"],
        "Score",
        title=title,
        caption="Lower is better." + lacking * bool(curve.left_out),
        x_format=".1%",
        y_format=".2%",
        spots={"Old policy": curve.old_policy} if curve.old_policy else None,
    )
