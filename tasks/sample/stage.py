"""The label stage: the cases to score, what counts as bad, and each case's outcome."""

from dataclasses import dataclass
from math import inf

from scorewright.core.errors import InputError
from scorewright.runtime.step import uncached_step
from scorewright.settings.cases import SnapshotCase
from scorewright.settings.project import Settings
from scorewright.storage.table import Table
from scorewright.tasks.inputs.tables import Inputs
from scorewright.tasks.portfolio.book import Book
from scorewright.tasks.portfolio.stage import BookAnalysis
from scorewright.tasks.sample.cases import Cases, application_cases, snapshot_cases
from scorewright.tasks.sample.labels import (
    BadDefinition,
    define,
    label_cases,
    require_covered_events,
    snapshot_window,
)
from scorewright.tasks.sample.undersampling import undersample


@dataclass(frozen=True)
class Labels:
    """`table` has each of the `cases` with its label, or the reason that it has none."""

    cases: Cases
    definition: BadDefinition
    table: Table


def take_cases(book: Book, settings: Settings) -> Cases:
    if isinstance(settings.case_type, SnapshotCase) and book.account_months:
        return snapshot_cases(
            book.applicants, book.account_months, settings.kind, settings.snapshots
        )
    return application_cases(book.applicants)


def label_sample(
    book: Book, analysis: BookAnalysis, settings: Settings, definition: BadDefinition | None = None
) -> Labels:
    """Label by `definition`, or else by the settings, with each "auto" taken from the analysis."""
    cases = take_cases(book, settings)
    definition = definition or _define_bad(book, cases.table, analysis, settings)
    labelled = label_cases(cases.table, book.account_months, definition, book.data_end)
    if definition.rule == "event":
        require_covered_events(labelled)
    return Labels(cases, definition, labelled)


def undersample_goods(sample: Table, features: Table, inputs: Inputs, settings: Settings) -> Table:
    """Thin the development goods, if `[sampling]` asks for it."""
    if settings.sampling.method == "none":
        return sample
    applications = inputs["applications"]
    return undersample(sample, features, applications, settings.sampling, settings.split.seed)


@uncached_step("Define what counts as bad")
def _define_bad(
    book: Book, cases: Table, analysis: BookAnalysis, settings: Settings
) -> BadDefinition:
    window = analysis.window_months
    if not settings.case_type.starts_at_booking and book.data_end:
        window = snapshot_window(settings.kind, settings.label, cases, book.data_end)
    if settings.kind == "behaviour" and settings.snapshots.max_dpd >= (analysis.bad_dpd or inf):
        raise InputError(
            f"[snapshots] max_dpd must be below the bad threshold of {analysis.bad_dpd} days: an "
            "account that is already bad leaves nothing to predict."
        )
    return define(settings.kind, settings.label, window, analysis.bad_dpd)
