"""The steps that give cases their scores and outcomes, for a baseline and for later months."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Self

import polars as pl

from scorewright.core.card.card import BinnedRows, Card, bins_of, titled
from scorewright.core.card.conditions import Otherwise
from scorewright.core.card.outputs import outputs
from scorewright.core.limits import runs_within
from scorewright.core.monitoring.audits import as_comparable
from scorewright.core.monitoring.rows import (
    PART,
    bin_column,
    by_column,
    known_column,
    label_column,
    unlisted_column,
)
from scorewright.core.value import Value
from scorewright.core.values.columns import as_categories
from scorewright.core.values.months import format_month
from scorewright.runtime.mapping import in_parts, worker_slots
from scorewright.runtime.step import step
from scorewright.settings.project import Settings
from scorewright.settings.sample import Kind, Snapshots
from scorewright.sql.database import Database
from scorewright.sql.text import query
from scorewright.storage.table import Table
from scorewright.tasks.inputs.application_columns import named_column
from scorewright.tasks.sample.labels import BadDefinition, label_cases

_BYTES_TO_SCORE_A_VALUE = 32


class EligibleCases(Value):
    """The cases to score. `excluded` counts the others, by YYYY-MM and reason."""

    cases: Table
    excluded: dict[str, dict[str, int]]


class ApplicationDetails(Value):
    """The columns that scored rows take from the applications, beside the features."""

    decided: bool
    old_score: str | None
    # Each column, and the setting of [monitoring] that names it.
    columns: dict[str, str]

    @classmethod
    def of(cls, settings: Settings) -> Self:
        roles = settings.applications
        decided = bool(settings.case_type.decision_column)
        return cls(decided=decided, old_score=roles.old_score, columns=settings.monitoring.columns)


@step("Choose the cohorts")
def choose_cohorts(
    out: Path, cases: Table, months: Sequence[date], snapshots: tuple[Table, Kind, Snapshots] | None
) -> EligibleCases:
    """Keep the cases of those months that the card would score, and count the others."""
    account_months, kind, rules = snapshots or (None, None, Snapshots())
    eligibility = snapshots and query("sample/snapshot_months", collection=kind == "collection")
    values = rules.model_dump() | {"months": list(months)}
    with Database(cases=cases, account_months=account_months) as db:
        chosen = db.write(query("monitoring/cohort_cases"), out / "cases.parquet", **values)
        counts = db.frame(query("monitoring/left_out", snapshot_months=eligibility), **values)
    excluded: dict[str, dict[str, int]] = {}
    for month, reason, rows in counts.iter_rows():
        excluded.setdefault(format_month(month), {})[reason] = rows
    return EligibleCases(cases=chosen, excluded=excluded)


@step("Follow the outcomes")
def follow_outcomes(
    out: Path,
    cases: Table,
    account_months: Table | None,
    measures: Mapping[str, BadDefinition],
    data_end: date,
) -> Table:
    """Each case's label by each measure, as it stood in the month that its window ended."""
    columns = []
    with Database(cases=cases, account_months=account_months) as db:
        if account_months:
            db.keep("broken_months", query("monitoring/broken_months"))
        resumed = account_months and db.row("select count(*) as rows from broken_months")["rows"]
        for name, definition in measures.items():
            window, seen = definition.window_months, cases
            if resumed:
                ended = query("monitoring/at_window_end")
                seen = db.write(ended, out / "ended.parquet", window=window)
            labelled = label_cases.work(out, seen, account_months, definition, data_end)
            known = db.frame(query("monitoring/window_ends"), window=window)["known"]
            columns += [labelled.read(["label"])["label"].alias(label_column(name))]
            columns += [known.alias(known_column(name))]
    for scratch in out.iterdir():
        scratch.unlink()
    return Table.write(pl.DataFrame(columns), out / "outcomes.parquet")


@step("Score the cases")
def score_cases(
    out: Path,
    card: Card,
    cases: Table,
    features: Table,
    applications: Table,
    details: ApplicationDetails,
    outcomes: Table | None,
    reasons: bool = False,
) -> Table:
    """One row per case, in the form that `core.monitoring.rows` describes."""
    rows = cases.read(["id", "source_row", "month", "observed_on", "weight", "rejected"])
    runs = runs_within(features.rows, len(card.inputs) * _BYTES_TO_SCORE_A_VALUE, worker_slots())
    parts = in_parts("Score a partition", partial(_scored, card, features, reasons), runs)
    added = pl.concat(parts, rechunk=True).get_columns()
    for column, setting in details.columns.items():
        values = named_column(applications, column, f"[monitoring] {setting}")
        added.append(as_comparable(values.gather(rows["source_row"])).alias(by_column(column)))
    if details.old_score:
        old = named_column(applications, details.old_score, "[applications] old_score")
        added.append(old.gather(rows["source_row"]).alias("old_score"))
    rows = rows.hstack([*added, *(outcomes.read() if outcomes else ())]).with_columns(
        advice="decision" if card.policy.cutoffs else pl.lit(None, pl.String),
        rejected="rejected" if details.decided else pl.lit(None, pl.Boolean),
    )
    return Table.write(rows, out / "rows.parquet")


def _scored(card: Card, features: Table, reasons: bool, rows: slice) -> pl.DataFrame:
    inputs = card.read(features.read(list(card.inputs), rows))
    placed = card.place(inputs)
    return outputs(card, inputs, placed, reasons=reasons).hstack(
        list(bin_columns(card, inputs, placed))
    )


def bin_columns(
    card: Card, inputs: pl.DataFrame, placed: Sequence[BinnedRows]
) -> Iterator[pl.Series]:
    bins = bins_of(placed)
    yield from (codes.alias(bin_column(codes.name)) for codes in bins)
    if card.variants:
        yield pl.Series(bin_column(PART), card.route(inputs))
    for title, part in card.parts.items():
        for each in part.characteristics:
            if each.kind == "category":
                name = titled(each.name, title)
                codes = bins.get_column(name).alias("code")
                text = as_categories(inputs.get_column(each.name).rename(unlisted_column(name)))
                yield text.set(codes.ne_missing(each.conditions.index(Otherwise())), None)
