"""The cases: the things to score, each with its observation point."""

from pathlib import Path

from pydantic import Field

from scorewright.core.value import Value
from scorewright.runtime.step import step
from scorewright.settings.sample import Kind, Snapshots
from scorewright.sql.database import Database
from scorewright.sql.text import query
from scorewright.storage.table import Table


class Cases(Value):
    table: Table
    # How many became snapshots, and why the others did not.
    account_months: dict[str, int] = Field(default_factory=dict)


@step("List the cases")
def application_cases(out: Path, applicants: Table) -> Cases:
    """One case per application."""
    with Database(book=applicants) as db:
        return Cases(table=db.write(query("sample/application_cases"), out / "cases.parquet"))


@step("Take snapshots of the accounts")
def snapshot_cases(
    out: Path, applicants: Table, account_months: Table, kind: Kind, snapshots: Snapshots
) -> Cases:
    """One case per eligible account at each month end, or each time that it enters a bucket."""
    months = query("sample/snapshot_months", collection=kind == "collection")
    values = snapshots.model_dump()
    with Database(book=applicants, account_months=account_months) as db:
        cases = query("sample/snapshot_cases", snapshot_months=months)
        table = db.write(cases, out / "cases.parquet", **values)
        counts = db.frame(query("sample/snapshot_counts", snapshot_months=months), **values)
    fates = {reason or "taken as a snapshot": rows for reason, rows in counts.iter_rows()}
    return Cases(table=table, account_months=fates)
