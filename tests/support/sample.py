"""The steps from typed tables to a sample, without Prefect, and a slow obvious labeller."""

from datetime import date
from itertools import count

import polars as pl

from scorewright.core.values.months import add_months, months_between
from scorewright.settings.label import Label
from scorewright.settings.sample import Snapshots, Split
from scorewright.settings.tables import Applications, Performance
from scorewright.storage.table import ROW, Table
from scorewright.tasks.portfolio.book import book_from_outcomes, book_from_performance
from scorewright.tasks.sample.cases import application_cases, snapshot_cases
from scorewright.tasks.sample.labels import define, label_cases
from scorewright.tasks.sample.split import split_sample

START = date(2020, 1, 1)
GAP = "gap"


def month(number):
    return add_months(START, number)


class Steps:
    def __init__(self, folder):
        self.folders = (folder / f"step-{number}" for number in count())

    def out(self):
        folder = next(self.folders)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def typed(self, frame):
        numbered = pl.DataFrame(frame).with_columns(pl.int_range(pl.len()).alias(ROW))
        return Table.write(numbered, self.out() / "typed.parquet")

    def from_performance(
        self,
        applications,
        performance,
        window,
        *,
        kind="application",
        roles=None,
        monthly=None,
        label=None,
        snapshots=None,
        exclusions=None,
        as_of=None,
    ):
        flags = {role: role for role in ("closed", "written_off") if role in performance.columns}
        columns = {"id": "id", "month": "month", "dpd": "dpd"} | flags | (monthly or {})
        self.book = book = book_from_performance.work(
            self.out(),
            self.typed(applications),
            Applications(path="a", **{"id": "id"} | (roles or {})),
            exclusions or {},
            self.typed(performance),
            Performance(path="p", **columns),
            as_of,
        )
        if kind == "application":
            cases = application_cases.work(self.out(), book.applicants)
        else:
            when = Snapshots(**snapshots or {})
            cases = snapshot_cases.work(
                self.out(), book.applicants, book.account_months, kind, when
            )
        label = Label(**label or {})
        definition = define(kind, label, window, label.bad_dpd)
        return label_cases.work(
            self.out(), cases.table, book.account_months, definition, book.data_end
        )

    def from_outcomes(
        self, applications, label, *, roles=None, events=None, exclusions=None, as_of=None
    ):
        label = Label(**label)
        self.book = book = book_from_outcomes.work(
            self.out(),
            self.typed(applications),
            Applications(path="a", **roles or {}),
            exclusions or {},
            label,
            events and (self.typed(events[0]), events[1]),
            as_of,
        )
        cases = application_cases.work(self.out(), book.applicants)
        definition = define("application", label, book.data_end and label.window, None)
        return label_cases.work(self.out(), cases.table, None, definition, book.data_end)

    def split(self, labelled, kind="application", **split):
        return split_sample.work(self.out(), labelled, kind, Split(**split))


def findings(labelled):
    """Each case's outcome, or the reason for none."""
    return labelled.read().select(pl.coalesce("outcome", "exclusion")).to_series().to_list()


def monthly_rows(paths, starts=None):
    """A performance table from each account's days past due, month by month."""
    rows = [
        (account, month((starts or {}).get(account, 0) + mob), dpd)
        for account, path in paths.items()
        for mob, dpd in enumerate(path)
        if dpd != GAP
    ]
    return pl.DataFrame(rows, schema={"id": str, "month": pl.Date, "dpd": int}, orient="row")


def slow_finding(rows, first, last, data_end, bad_dpd=90, good_dpd=30):
    """The "ever" outcome over the months `first` to `last`. `rows` maps a month to its record."""
    if last > data_end:
        return "immature"
    months = [add_months(first, step) for step in range(months_between(first, last) + 1)]
    seen = [rows[m] for m in months if m in rows]
    if any(row.get("written_off") or (row["dpd"] or 0) >= bad_dpd for row in seen):
        return "bad"
    final = rows[max(rows)]
    if max(rows) < last and (final["dpd"] or 0) > 0 and not final.get("closed"):
        return "ended past due"
    unknown = [
        m
        for m in months
        if min(rows) <= m <= max(rows)
        and (m not in rows or (rows[m]["dpd"] is None and not rows[m].get("closed")))
    ]
    if unknown or min(rows) > last:
        return "gap in history"
    return "indeterminate" if any((row["dpd"] or 0) > good_dpd for row in seen) else "good"
