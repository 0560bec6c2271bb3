"""What a contract is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import great_expectations.expectations as gxe

from scorewright.sql.text import Sql, query
from scorewright.storage.table import ROW


@dataclass(frozen=True)
class BreachQuery:
    """A query for the rows that break a rule, with the values of its parameters."""

    query: Sql
    values: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class ContractRule:
    text: str
    columns: tuple[str, ...]
    test: gxe.Expectation | BreachQuery
    advice: str = ""  # Added to the message of a breach. Never holds an applicant's values.
    user_defined: bool = False
    casts: Mapping[str, str] = field(default_factory=dict)  # By column, SQL to test in its place.


@dataclass(frozen=True)
class Suite:
    """The rules of one table."""

    table: str
    origin: str  # The file that the user would mend.
    view: str
    rules: list[ContractRule]
    key: str = ROW  # The column that tells the rows apart.


def rows(file: str, values: Mapping[str, object] | None = None, /, **shape: object) -> BreachQuery:
    return BreachQuery(query(f"contracts/{file}", **shape), values or {})


def present(column: str) -> ContractRule:
    return ContractRule(
        "is never missing", (column,), gxe.ExpectColumnValuesToNotBeNull(column=column)
    )


def unique(view: str, column: str) -> ContractRule:
    return ContractRule("is unique", (column,), rows("repeats", table=view, keys=[column]))


def between(column: str, low: float, high: float) -> ContractRule:
    test = gxe.ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high)
    return ContractRule(f"is between {low:,} and {high:,}", (column,), test)


def usable_weights(column: str) -> list[ContractRule]:
    in_range = gxe.ExpectColumnValuesToBeBetween(column=column, min_value=0, max_value=1e300)
    some = gxe.ExpectColumnMaxToBeBetween(column=column, min_value=0, strict_min=True)
    return [
        present(column),
        ContractRule("is finite and not negative", (column,), in_range),
        ContractRule("is above zero in some row", (column,), some),
    ]


def row_count(text: str, count: int) -> ContractRule:
    test = gxe.ExpectTableRowCountToEqual(value=count)
    return ContractRule(text, (), test, advice=f"It should have {count:,}.")
