"""The lender's tables as the contracts see them: their columns, and the rows known by a month."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Generic, TypeVar

import great_expectations.expectations as gxe
import polars as pl

from scorewright.core.errors import suggestion
from scorewright.core.values.columns import ColumnType
from scorewright.core.values.months import add_months, format_month
from scorewright.expectations.rules import ContractRule, Suite, rows
from scorewright.settings.tables import RoleSource
from scorewright.sql.database import Database
from scorewright.sql.text import query, quote
from scorewright.storage.table import Table

Roles = TypeVar("Roles", bound=RoleSource, covariant=True)

_NUMBER = r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*"
_TYPES: dict[ColumnType, tuple[str, str]] = {
    "key": ("text or numbers", f"{_NUMBER}|VARCHAR|UUID"),
    "date": ("dates", "DATE"),
    "number": ("numbers", _NUMBER),
    "flag": ("true or false", "BOOLEAN"),
    "code": ("text, numbers or flags", f"{_NUMBER}|VARCHAR|BOOLEAN"),
}


@dataclass(frozen=True)
class SourceView(Generic[Roles]):
    name: str
    view: str
    table: Table
    roles: Roles

    @cached_property
    def dtypes(self) -> pl.Schema:
        return self.table.dtypes

    def suite(self, rules: list[ContractRule]) -> Suite:
        return Suite(self.name, self.roles.path or "its query", self.view, rules)

    def shape_rule(self, column: str, column_type: ColumnType) -> ContractRule:
        """The column is there, in a type that suits its role."""
        if column not in self.dtypes:
            nearest = suggestion(column, self.dtypes).strip()
            return ContractRule(
                "exists", (column,), gxe.ExpectColumnToExist(column=column), nearest
            )
        kind, pattern = _TYPES[column_type]
        test = rows("wrong_type", {"pattern": pattern}, table=self.view, column=column)
        return ContractRule(f"holds {kind}", (column,), test, f"Its type is {self.dtypes[column]}.")

    def cut_at(
        self,
        db: Database,
        last_month: date | None,
        lags: Mapping[str | None, int],
        later_facts: Sequence[str | None] = (),
    ) -> ContractRule:
        """Hide the rows dated after `last_month`, counting each date column's lag in months.

        Dates in `later_facts` are blanked instead. Gives the rule that some rows are left.
        """
        if last_month:
            known = query(
                "contracts/known",
                source=f"whole_{self.view}",
                dates=[
                    (name, add_months(last_month, 1 - lag)) for name, lag in lags.items() if name
                ],
                facts=[
                    (name, add_months(last_month, 1)) for name in dict.fromkeys(later_facts) if name
                ],
            )
            db.attach(f"whole_{self.view}", self.table)
            db.connection.sql(f"create or replace view {quote(self.view)} as\n{known}")
        text = f"has rows up to {format_month(last_month)}" if last_month else "has rows"
        return ContractRule(text, (), gxe.ExpectTableRowCountToBeBetween(min_value=1))
