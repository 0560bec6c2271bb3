"""A table of rejects joins the applications, so that every later step treats them alike."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import polars as pl

from scorewright.core.binning.prebins import MAX_CATEGORIES
from scorewright.core.errors import InputError
from scorewright.core.values.categories import Categories
from scorewright.core.values.columns import ColumnType, value_type
from scorewright.core.values.text import matching, name_key
from scorewright.intake.date_range import DateRange
from scorewright.runtime.step import step
from scorewright.settings.project import Project
from scorewright.settings.sources import Source
from scorewright.settings.tables import Applications, Codes
from scorewright.storage.table import ROW, Table
from scorewright.tasks.inputs.reading import Intake, read_source, unused_by

# The column of the applications that is true for the rows that came from the rejects' table.
LISTED = "__rejected"


def with_rejects(
    project: Project,
    source: Source,
    applications: Intake,
    codes: Mapping[str, Codes],
    literals: Mapping[str, tuple[str, ...]],
    date_range: DateRange | None,
) -> Intake:
    settings, dtypes = project.settings, applications.table.dtypes
    roles = settings.applications
    needed = (roles.id, roles.customer, roles.date)
    column_types = {column: way for column, way in roles.column_types().items() if column in needed}
    # An ambiguous column is read again below, in the type that the applications have for it.
    read = partial(
        read_source,
        "rejects",
        source,
        project.folder,
        unused=lambda _: True,
        literals=literals,
        date_range=date_range,
    )
    rejects = read(column_types)
    # A reject has no outcome and no booking, whatever its table holds under those names.
    ignored = {roles.booked, *settings.label.column_types()} - {roles.decision}
    shared = {
        own: dtype
        for name, dtype in rejects.table.dtypes.items()
        if (own := matching(name, dtypes.names())) and own not in {ROW, *needed, *ignored}
    }
    unused, filled = unused_by(project), _filled(applications.table)
    differing = {
        name: _role_type(dtypes[name])
        for name, dtype in shared.items()
        if name in filled and _role_type(dtype) != _role_type(dtypes[name])
        if not unused(name)
    }
    listed = {name: values for name, values in codes.items() if name in shared}
    if differing or listed:
        rejects = read(column_types | differing, codes=listed)
    return Intake(
        table=append_rejects(
            applications.table, rejects.table, roles, sorted(filter(None, ignored))
        ),
        label=f"{applications.label} and {rejects.label}",
        fingerprints=applications.fingerprints | rejects.fingerprints,
        notes=(*applications.notes, *(f"{rejects.label}: {note}" for note in rejects.notes)),
    )


@step("Add the rejects")
def append_rejects(
    out: Path, applications: Table, rejects: Table, roles: Applications, ignored: list[str]
) -> Table:
    """The applications, then the rejects. A column that either lacks is missing for its rows."""
    known = applications.dtypes
    if LISTED in known or LISTED in rejects.dtypes:
        raise InputError(f"A column is called '{LISTED}', which is a name of ours. Rename it.")
    own = {name: matching(name, known.names()) or name for name in rejects.dtypes}
    # An empty column's type is a guess, so the other table's decides.
    kept = [name for name in _filled(rejects) if own[name] not in ignored]
    shared = {own[name] for name in kept}
    empty = shared.intersection(known).difference(_filled(applications))
    added = rejects.scan(kept).rename(own, strict=False)
    as_written = set(map(name_key, (*roles.column_types(), *roles.text)))
    text = [name for name in kept if rejects.dtypes[name] == known.get(own[name]) == pl.String]
    added = added.with_columns(
        pl.selectors.by_name(own[name]).replace(
            _matching_spellings(_distinct(rejects, name), _distinct(applications, own[name]))
        )
        for name in text
        if name_key(name) not in as_written
    )
    added = added.with_columns(pl.col(ROW) + applications.rows, pl.lit(True).alias(LISTED))
    if roles.weight and roles.weight not in shared:
        added = added.with_columns(pl.lit(1.0).alias(roles.weight))
    first = applications.scan().drop(pl.selectors.by_name(empty))
    both = [first.with_columns(pl.lit(False).alias(LISTED)), added]
    return Table.write(pl.concat(both, how="diagonal_relaxed"), out / "applications.parquet")


def _distinct(table: Table, column: str) -> pl.Series:
    values = table.scan().select(value=pl.selectors.by_name(column))
    return values.unique().drop_nulls().collect().to_series()


def _matching_spellings(own: pl.Series, usual: pl.Series) -> dict[str, str]:
    """Otherwise `WEB` among the rejects would be a category with no known outcome."""
    if len(usual) > MAX_CATEGORIES:
        return {}
    categories = Categories(usual)
    return {value: found for value in own if (found := categories.find(value)) and found != value}


def _filled(table: Table) -> list[str]:
    counts = table.scan().count().collect()
    return [column.name for column in counts if column.item()]


def _role_type(dtype: pl.DataType) -> ColumnType:
    """How to read the rejects' column so that it can join one of this type."""
    found = "date" if dtype.is_temporal() else value_type(dtype)
    return "code" if found is None or found == "category" else found
