"""The roll rates, and why they point to a bad threshold."""

from collections.abc import Iterator

import polars as pl

from scorewright.core.portfolio.results import RollRates
from scorewright.core.portfolio.roll_rates import BUCKETS, WORST_BUCKET, BadThreshold, first_day
from scorewright.report import blocks, charts
from scorewright.report.blocks import Block, Chart, Section
from scorewright.settings.portfolio import Portfolio


def rolls_section(results: RollRates, settings: Portfolio) -> Section:
    matrices, threshold = results.matrices, results.threshold
    at_horizon = matrices.filter(pl.col("months") == settings.roll_months)
    body: list[Block] = [
        blocks.note(
            f'{threshold.reason} The card follows the rule if the project sets bad_dpd = "auto".',
            tone="plain" if threshold.bucket else "warning",
        ),
        _moves_table(at_horizon, threshold, settings.roll_months),
    ]
    for months in sorted({1, settings.roll_months}, reverse=True):
        if grids := list(_grids(matrices.filter(pl.col("months") == months), months)):
            body.append(blocks.side_by_side(*grids))
    method = blocks.paragraph(
        "Every month end at which an account was open is followed, so one account counts many "
        "times. Paid off is M0 and written off is M7. A later state that is unknown, from a "
        "gap or from rows that stop while past due, is left out of every rate."
    )
    return blocks.section("Roll rates", *body, method)


def bucket_names(column: str) -> pl.Expr:
    return pl.format("M{}", column)


def _moves_table(cells: pl.DataFrame, threshold: BadThreshold, months: int) -> Block:
    start, end = pl.col("from_bucket"), pl.col("to_bucket")
    followed = pl.col("accounts").filter(end.is_not_null()).sum()
    moves = {"Better": end < start, "Same": end == start, "Worse": end > start}
    rows = cells.group_by(start, maintain_order=True).agg(
        Followed=followed,
        Unknown=pl.col("accounts").filter(end.is_null()).sum(),
        **{name: pl.col("accounts").filter(move).sum() / followed for name, move in moves.items()},
    )
    firsts = [first_day(bucket) for bucket in range(1, WORST_BUCKET + 1)]
    days = [*(f"{first} to {first + 29}" for first in firsts[:-1]), f"{firsts[-1]} or more"]
    shown = rows.slice(1).select(
        pl.Series("Bucket", BUCKETS[1:]),
        pl.Series("Days past due", days),
        "Followed",
        "Unknown",
        *moves,
        pl.Series("Same or worse", threshold.stays_or_worsens[1:], pl.Float64),
        pl.Series("By the rule", ["bad" * (first >= threshold.bad_dpd) for first in firsts]),
    )
    formats = dict.fromkeys([*moves, "Same or worse"], ".1%")
    formats |= {"Followed": ",.0f", "Unknown": ",.0f"}
    title = f"Where delinquent accounts stand {_later(months)}"
    return blocks.table(shown, formats, title=title, tones={"bad": "bad"})


def _grids(cells: pl.DataFrame, months: int) -> Iterator[Chart]:
    for rate, measure in (("rate", "count"), ("balance_rate", "balance")):
        rows = cells.drop_nulls(rate).select(
            From=bucket_names("from_bucket"), To=bucket_names("to_bucket"), Share=rate
        )
        if len(rows):
            title = f"{_later(months)}, by {measure}"
            yield charts.heatmap(rows, "To", "From", "Share", title=title, value_format=".1%")


def _later(months: int) -> str:
    return f"{months} month{'s' * (months != 1)} later"
