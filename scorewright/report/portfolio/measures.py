"""The book month by month: delinquency, losses and turnover. What was not reported is left out."""

from collections.abc import Iterator, Sequence

import polars as pl

from scorewright.core.portfolio.results import MonthlyMeasures
from scorewright.report import blocks, charts
from scorewright.report.blocks import Block, Chart, Section
from scorewright.report.portfolio.rolls import bucket_names
from scorewright.settings.portfolio import Portfolio

BUCKETS_DRAWN = 4
TABLE_MONTHS = 12
_MONTHLY = {
    "month": ("Month", ""),
    "accounts": ("Open accounts", ",.0f"),
    "receivables": ("Receivables", ",.0f"),
    "utilisation": ("Utilisation", ".1%"),
    "write_offs": ("Write-offs", ",.0f"),
    "recoveries": ("Recoveries", ",.0f"),
    "net_credit_loss": ("Net credit loss", ",.0f"),
    "retention": ("Retention", ".1%"),
}


def measures_sections(measures: MonthlyMeasures, settings: Portfolio) -> list[Section]:
    return [
        _delinquency_section(measures.delinquency, measures.first_payment, settings),
        _book_section(measures.monthly, measures.withdrawal),
    ]


def _delinquency_section(
    delinquency: pl.DataFrame, first_payment: pl.DataFrame, settings: Portfolio
) -> Section:
    measure = "count" if delinquency["balance"].is_null().all() else "balance"
    early = delinquency.filter(pl.col("bucket").is_between(1, BUCKETS_DRAWN))
    held = early.with_columns(series=bucket_names("bucket"))
    flows = early.with_columns(series=pl.format("M{} to M{}", pl.col("bucket") - 1, "bucket"))
    drawn = [
        *_trend(
            held,
            f"coincident_by_{measure}",
            f"Coincident delinquency, by {measure}",
            "Each bucket as a share of the same month's book.",
        ),
        *_trend(
            held,
            f"lagged_by_{measure}",
            f"Lagged delinquency, by {measure}",
            "Bucket k as a share of the book k months earlier, so growth cannot dilute it.",
        ),
        *_trend(
            flows,
            f"flow_by_{measure}",
            f"Flow rates, by {measure}",
            "Each bucket over the one before it a month earlier.",
        ),
        *_trend(
            first_payment.rename({"cohort": "month"}),
            "rate",
            f"First-payment default, by booking {settings.period}",
            f"The first instalment, due at MOB {settings.first_due_mob}, went over "
            f"{settings.fpd_days} days unpaid.",
        ),
    ]
    unknown = "An account whose days past due are unknown is left out of that month."
    return blocks.section("Delinquency", *_in_pairs(drawn), blocks.paragraph(unknown))


def _book_section(monthly: pl.DataFrame, withdrawal: pl.DataFrame) -> Section:
    losses = monthly.rename(
        {"write_off_rate": "Write-offs", "net_credit_loss_rate": "Net of recoveries"}
    ).unpivot(["Write-offs", "Net of recoveries"], index="month", variable_name="series")
    drawn = [
        *_trend(monthly, "accounts", "Open accounts", "At each month's end.", ",.0f"),
        *_trend(losses, "value", "Credit losses", "A yearly rate on average receivables."),
        *_trend(monthly, "utilisation", "Utilisation", "Balances over limits."),
        *_trend(monthly, "retention", "Retention", "Still open, of those open a month earlier."),
        *_trend(
            withdrawal.rename({"cohort": "month"}),
            "rate",
            "Withdrawal rate",
            "Drew funds, of those approved. The latest applicants may yet draw.",
        ),
        *_trend(
            monthly,
            "reloan_rate",
            "Reloan rate",
            "Borrowed again, of those who repaid that month. Later months have had less time.",
        ),
    ]
    latest = monthly.tail(TABLE_MONTHS).select(
        pl.col(column).alias(label)
        for column, (label, _) in _MONTHLY.items()
        if not monthly[column].is_null().all()
    )
    formats = {label: spec for label, spec in _MONTHLY.values() if spec}
    figures = blocks.collapsible("The latest months in figures", blocks.table(latest, formats))
    return blocks.section("Size, losses and turnover", *_in_pairs(drawn), figures)


def _trend(
    frame: pl.DataFrame, column: str, title: str, caption: str, y_format: str = ".1%"
) -> Iterator[Chart]:
    """The column by `month`, a line for each `series` if there are any; nothing if all null."""
    rows = frame.drop_nulls(column).rename({"month": "Month", column: ""})
    if len(rows):
        series = "series" if "series" in rows.columns else None
        yield charts.lines(
            rows,
            "Month",
            "",
            series,
            title=title,
            caption=caption,
            y_format=y_format,
            points=rows["Month"].n_unique() == 1,
            zero=column != "retention",
            height=200,
        )


def _in_pairs(drawn: Sequence[Chart]) -> list[Block]:
    return [blocks.side_by_side(*drawn[first : first + 2]) for first in range(0, len(drawn), 2)]
