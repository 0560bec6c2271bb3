"""How adverse-action reasons are chosen, and how often each is given."""

import polars as pl

from scorewright.core.card.card import Card, titled
from scorewright.core.card.reasons import REASON_COLUMNS, reasons_of
from scorewright.report.blocks import Block, Section, paragraph, section, table


def reasons_section(
    card: Card,
    near: tuple[float, float] | None,
    given: pl.DataFrame,
    cutoff: float | None,
) -> Section:
    """`given` holds the reasons and weights of the applicants below `cutoff`, or of all."""
    group = f"applicants who score from {near[0]:g} to {near[1]:g}" if near else "all applicants"
    averages = pl.DataFrame(
        {
            "Characteristic": titled(each.name, title),
            "Reason": " / ".join(dict.fromkeys(reasons_of(part).of_bins(each))),
            "Average points": reasons_of(part).reference[each.name],
        }
        for title, part in card.parts.items()
        for each in part.characteristics
    )
    blocks: list[Block] = [
        paragraph(
            "An applicant's reasons are the characteristics, up to four, whose points fall "
            f"furthest below the average of {group} in the development sample. The commentary "
            "to US Regulation B, 12 CFR 1002.9(b)(2), names this method."
        ),
        table(averages, {"Average points": ".1f"}),
    ]
    if len(given):
        whom = "all applicants" if cutoff is None else f"applicants below {cutoff:g}"
        formats = {"First reason": ".1%", "Among the four": ".1%"}
        blocks.append(table(_frequencies(given), formats, title=f"Share of {whom} given each"))
    return section("Adverse-action reasons", *blocks)


def _frequencies(given: pl.DataFrame) -> pl.DataFrame:
    weight = pl.col("weight") / given["weight"].sum()
    return (
        given.unpivot(list(REASON_COLUMNS), index="weight", value_name="Reason")
        .drop_nulls("Reason")
        .group_by(pl.col("Reason").cast(pl.String))
        .agg(
            weight.filter(pl.col("variable") == REASON_COLUMNS[0]).sum().alias("First reason"),
            weight.sum().alias("Among the four"),
        )
        .sort("First reason", "Among the four", "Reason", descending=[True, True, False])
    )
