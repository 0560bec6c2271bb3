"""The vintage stage: which applications became accounts, and how those accounts fared."""

from dataclasses import dataclass, field
from datetime import date

from scorewright.core.portfolio.results import PortfolioResults
from scorewright.settings.project import Settings
from scorewright.storage.table import Table
from scorewright.tasks.inputs.tables import Inputs
from scorewright.tasks.portfolio.book import Book, book_from_outcomes, book_from_performance
from scorewright.tasks.portfolio.measures import analyse_portfolio, analyse_rolls
from scorewright.tasks.portfolio.vintages import analyse_vintages
from scorewright.tasks.sample.labels import require_dpd_in_days


@dataclass(frozen=True)
class BookAnalysis:
    """What the booked accounts show. It is empty where outcomes have no dates."""

    bad_dpd: int | None = None
    window_months: int | None = None
    # By file name in the run's folder, without ".parquet".
    tables: dict[str, Table] = field(default_factory=dict)
    results: PortfolioResults | None = None


def open_book(inputs: Inputs, settings: Settings, as_of: date | None) -> Book:
    applications = inputs["applications"], settings.applications, settings.exclusions
    if settings.performance:
        performance = inputs["performance"], settings.performance
        return book_from_performance(*applications, *performance, as_of)
    events = (inputs["events"], settings.events) if settings.events else None
    return book_from_outcomes(*applications, settings.label, events, as_of)


def analyse_book(inputs: Inputs, book: Book, settings: Settings) -> BookAnalysis:
    """Roll rates, which can set the bad threshold, then vintages, which can set the window."""
    accounts, months, data_end = book.accounts, book.account_months, book.data_end
    if accounts is None or data_end is None:
        return BookAnalysis()
    label, options = settings.label, settings.portfolio
    rolls = months and analyse_rolls(accounts, months, data_end, options)
    is_auto = label.bad_dpd == "auto"
    bad_dpd = rolls.results.threshold.bad_dpd if rolls and is_auto else int(label.bad_dpd)
    if months and settings.performance:
        require_dpd_in_days(months, settings.performance.dpd, bad_dpd)
    # A snapshot's window starts at any MOB, so it has no place on a curve from booking.
    from_booking = settings.case_type.starts_at_booking
    window = label.window if label.window != "auto" and from_booking else None
    vintages = analyse_vintages(accounts, months, data_end, bad_dpd, window)
    portfolio = analyse_portfolio(
        accounts, months, inputs["applications"], book.applicants, data_end, bad_dpd, options
    )
    return BookAnalysis(
        bad_dpd=bad_dpd if months else None,
        window_months=vintages.results.window.months,
        tables=vintages.tables | (rolls.tables if rolls else {}) | portfolio.tables,
        results=PortfolioResults(
            vintages=vintages.results if from_booking else None,
            rolls=rolls.results if rolls else None,
            comparison=portfolio.comparison,
            measures=portfolio.measures,
        ),
    )
