"""What each candidate holds, and which of them changed over time."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from scorewright.core.evaluation.samples import FEWEST_SHOWN, Periods
from scorewright.core.features.profile import QUANTILES, ColumnProfile, PeriodProfile
from scorewright.report import charts
from scorewright.report.blocks import (
    Block,
    Section,
    TextTable,
    collapsible,
    heading,
    paragraph,
    section,
    table,
)

MOST_PLOTTED = 25
MOST_PRINTED = 300
HIGHEST_PSI_SHOWN = 1.0
NOTABLE_CHANGE_IN_MISSING = 0.05


def profile_section(
    looks: Sequence[ColumnProfile], when: Periods, rows: int, out_of: int
) -> Section:
    taken = f"all {rows:,}" if rows == out_of else f"a random {rows:,} of the {out_of:,}"
    printed = len(looks) <= MOST_PRINTED
    contents = _contents(looks)
    blocks: list[Block] = [
        paragraph(
            f"The candidates in {taken} cases that the card would meet, labelled or not. Look for "
            "columns that are mostly one value, and for extremes that are really codes."
        ),
        contents if printed else collapsible("Every candidate", contents, printed=False),
    ]
    if spreads := _spreads(looks):
        remark = paragraph(
            f"Special codes are left out. So that no applicant stands out, Low and High are the "
            f"{FEWEST_SHOWN}th value from each end, and all keep four significant digits."
        )
        blocks.append(collapsible("Spread of the numbers", remark, spreads, printed=printed))
    if len(when.names) > 1:
        blocks += _over_time(looks, when)
    return section("First look at the data", *blocks)


def _contents(looks: Sequence[ColumnProfile]) -> TextTable:
    frame = pl.DataFrame(
        [
            (k.name, k.kind, k.missing, k.special, k.distinct, k.commonest_share, k.commonest or "")
            for k in looks
        ],
        schema=["Candidate", "Type", "Missing", "Special", "Distinct", "Commonest", "Its value"],
        orient="row",
    )
    frame = frame.with_columns(pl.col("Its value").cast(pl.String).str.slice(0, 60))
    return table(frame, dict.fromkeys(("Missing", "Special", "Commonest"), ".1%"))


def _spreads(looks: Sequence[ColumnProfile]) -> TextTable | None:
    names = ["Mean", "Deviation", "Low", *(f"{share:.0%}" for share in QUANTILES), "High"]
    rows = [
        (look.name, s.mean, s.deviation, s.low, *s.quantiles, s.high)
        for look in looks
        if (s := look.spread)
    ]
    return table(pl.DataFrame(rows, schema=["Candidate", *names], orient="row")) if rows else None


def _over_time(looks: Sequence[ColumnProfile], when: Periods) -> Iterator[Block]:
    def seen(look: ColumnProfile) -> list[PeriodProfile]:
        return [period for period in look.by_period if period]

    def swing(look: ColumnProfile) -> float:
        shares = [period.missing for period in seen(look)] or [0.0]
        return max(shares) - min(shares)

    moved = [look for look in looks if any(period.moved for period in seen(look))]
    moved.sort(key=lambda look: -max(period.shift for period in seen(look) if period.moved))
    yield heading(f"By {when.unit}")
    yield paragraph(
        f"In some {when.unit}, {len(moved):,} of {len(looks):,} candidates differ from their "
        "overall spread by a PSI of 0.1 or more that chance does not explain. A sudden step often "
        "marks a change of definition rather than of customers."
    )
    if moved:
        title = f"PSI against all periods, shown up to {HIGHEST_PSI_SHOWN}"
        yield _grid(moved, when, title, ".2f", lambda period: min(period.shift, HIGHEST_PSI_SHOWN))
    patchy = sorted((k for k in moved if swing(k) >= NOTABLE_CHANGE_IN_MISSING), key=swing)[::-1]
    if patchy:
        yield _grid(patchy, when, "Share missing", ".0%", lambda period: period.missing)
    listed = looks if len(looks) <= MOST_PRINTED else moved[:MOST_PRINTED]
    rows = [
        (look.name, name, period.missing, period.special, period.median, period.shift)
        for look in listed
        for name, period in zip(when.names, look.by_period, strict=True)
        if period
    ]
    if rows:
        columns = ["Candidate", when.unit.capitalize(), "Missing", "Special", "Median", "PSI"]
        frame = pl.DataFrame(rows, schema=columns, orient="row", infer_schema_length=None)
        figures = table(frame, {"Missing": ".1%", "Special": ".1%", "Median": "", "PSI": ".3f"})
        yield collapsible(f"Figures by {when.unit}", figures, printed=False)


def _grid(
    looks: Sequence[ColumnProfile],
    when: Periods,
    title: str,
    spec: str,
    of: Callable[[PeriodProfile], float],
) -> Block:
    cells = [
        (name, look.name, of(period))
        for position, name in enumerate(when.names)
        for look in looks[:MOST_PLOTTED]
        if (period := look.by_period[position])
    ]
    frame = pl.DataFrame(cells, schema=[when.unit.capitalize(), "Candidate", title], orient="row")
    caption = f"The {MOST_PLOTTED} that change most." if len(looks) > MOST_PLOTTED else ""
    return charts.heatmap(frame, *frame.columns, title=title, caption=caption, value_format=spec)
