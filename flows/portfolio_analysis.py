"""Vintages and roll rates, before there is any card."""

from pathlib import Path

from scorewright.core.errors import InputError
from scorewright.core.values.months import format_month, parse_month
from scorewright.report.blocks import figure, key_figures, section, show, warning
from scorewright.report.contracts import contracts_section
from scorewright.runtime.flow import flow
from scorewright.runtime.working import working_on
from scorewright.settings.project import load_project
from scorewright.tasks.inputs.tables import check_all, read_inputs
from scorewright.tasks.portfolio.stages import analyse, open_book
from scorewright.tasks.publish.run_folder import Contents, publish
from scorewright.tasks.publish.summaries import PortfolioSummary


@flow("portfolio")
def portfolio(project: Path, as_of: str | None = None) -> PortfolioSummary:
    """Analyse the booked accounts.

    Args:
        project: The project file.
        as_of: A month, as YYYY-MM. Nothing dated or known after it exists for this run.
    """
    loaded = load_project(project)
    settings, month = loaded.settings, parse_month(as_of) if as_of else None
    with working_on(loaded):
        inputs = read_inputs(loaded, histories=(), last=month)
        checks = check_all(inputs, settings, month)
        book = open_book(inputs, settings, month)
        if book.accounts is None or book.data_end is None:
            raise InputError(
                f"{project}: vintages need dated outcomes. Add [performance], [events] or "
                "[label] event_date."
            )
        analysis = analyse(inputs, book, settings)
        summary = PortfolioSummary(
            accounts=book.accounts.rows,
            data_end=book.data_end,
            window_months=analysis.window_months,
            bad_dpd=analysis.bad_dpd,
            warnings=(*book.warnings, *analysis.warnings),
        )
        figures = key_figures(
            figure("Accounts", show(summary.accounts)),
            figure("Data to", format_month(summary.data_end)),
            figure("Window", show(summary.window_months), "months on book"),
            figure("Bad from", show(summary.bad_dpd), "days past due"),
        )
        opening = section("Summary", figures, *map(warning, summary.warnings))
        sections = (opening, *analysis.sections, contracts_section(checks))
        contents = Contents(title="Portfolio analysis", sections=sections, tables=analysis.tables)
        return publish("portfolio", loaded, month, inputs.fingerprints, contents, summary)
