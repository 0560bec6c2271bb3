"""The user's own expectations, as rules."""

import json
from collections.abc import Collection
from functools import partial
from typing import Any

import great_expectations.expectations as gxe
import polars as pl
from great_expectations.compatibility.pydantic import ValidationError
from great_expectations.exceptions import GreatExpectationsError

from scorewright.core.errors import InputError, suggestion
from scorewright.core.values.text import matching
from scorewright.expectations.conversions import converted
from scorewright.expectations.rules import ContractRule, rows
from scorewright.settings.contracts import Expectation
from scorewright.sql.text import Sql

# The types that are known to give the right answer on DuckDB.
TYPES: dict[str, type[gxe.Expectation]] = {
    kind.expectation_type: kind
    for kind in (
        gxe.ExpectColumnDistinctValuesToBeInSet,
        gxe.ExpectColumnDistinctValuesToContainSet,
        gxe.ExpectColumnDistinctValuesToEqualSet,
        gxe.ExpectColumnMaxToBeBetween,
        gxe.ExpectColumnMeanToBeBetween,
        gxe.ExpectColumnMedianToBeBetween,
        gxe.ExpectColumnMinToBeBetween,
        gxe.ExpectColumnMostCommonValueToBeInSet,
        gxe.ExpectColumnPairValuesAToBeGreaterThanB,
        gxe.ExpectColumnPairValuesToBeEqual,
        gxe.ExpectColumnProportionOfNonNullValuesToBeBetween,
        gxe.ExpectColumnProportionOfUniqueValuesToBeBetween,
        gxe.ExpectColumnStdevToBeBetween,
        gxe.ExpectColumnSumToBeBetween,
        gxe.ExpectColumnToExist,
        gxe.ExpectColumnUniqueValueCountToBeBetween,
        gxe.ExpectColumnValueLengthsToBeBetween,
        gxe.ExpectColumnValueLengthsToEqual,
        gxe.ExpectColumnValuesToBeBetween,
        gxe.ExpectColumnValuesToBeInSet,
        gxe.ExpectColumnValuesToBeNull,
        gxe.ExpectColumnValuesToBeUnique,
        gxe.ExpectColumnValuesToMatchLikePattern,
        gxe.ExpectColumnValuesToMatchRegex,
        gxe.ExpectColumnValuesToMatchRegexList,
        gxe.ExpectColumnValuesToNotBeInSet,
        gxe.ExpectColumnValuesToNotBeNull,
        gxe.ExpectColumnValuesToNotMatchLikePattern,
        gxe.ExpectColumnValuesToNotMatchRegex,
        gxe.ExpectColumnValuesToNotMatchRegexList,
        gxe.ExpectCompoundColumnsToBeUnique,
        gxe.ExpectMulticolumnSumToEqual,
        gxe.ExpectTableRowCountToBeBetween,
        gxe.ExpectTableRowCountToEqual,
    )
}
# Arguments that say how to run or report an expectation, which is the runner's business.
_NOT_ARGUMENTS = {*gxe.Expectation.__fields__, "batch_id", "row_condition", "condition_parser"}
_COLUMN_ARGUMENTS = ("column", "column_A", "column_B")


def user_rule(expectation: Expectation, view: str, columns: pl.Schema) -> ContractRule:
    rule = partial(ContractRule, user_defined=True)
    if expectation.type is None:
        test = rows("unmet", table=view, condition=Sql(expectation.condition))
        return rule(expectation.name or str(expectation.condition), (), test)
    arguments = _with_actual_names(columns, expectation.arguments)
    built = _build(expectation.type, arguments)
    named = [getattr(built, key) for key in _COLUMN_ARGUMENTS if hasattr(built, key)]
    named += getattr(built, "column_list", [])
    for column in named:
        if column not in columns:
            raise InputError(
                f"[[expectations]] {expectation.type}: {expectation.table} has no column "
                f"'{column}'.{suggestion(column, columns)}"
            )
    shown = ", ".join(
        f"{key} = {json.dumps(value, default=str, ensure_ascii=False)}"
        for key, value in expectation.arguments.items()
        if key not in (*_COLUMN_ARGUMENTS, "column_list")
    )
    text = expectation.name or f"{expectation.type} {shown}".rstrip()
    if isinstance(built, gxe.ExpectCompoundColumnsToBeUnique):
        # The library's own query is slow here, and cannot list the rows at fault.
        return rule(text, tuple(named), rows("repeats", table=view, keys=named))
    casts, arguments = converted(expectation.type, arguments, {n: columns[n] for n in named})
    return rule(text, tuple(named), _build(expectation.type, arguments), casts=casts)


def _with_actual_names(columns: Collection[str], arguments: dict[str, Any]) -> dict[str, Any]:
    def spelled(named: Any) -> Any:
        if isinstance(named, list):
            return list(map(spelled, named))
        return matching(named, columns) or named if isinstance(named, str) else named

    naming = arguments.keys() & {*_COLUMN_ARGUMENTS, "column_list"}
    return arguments | {key: spelled(arguments[key]) for key in naming}


def _build(name: str, arguments: dict[str, Any]) -> gxe.Expectation:
    if name not in TYPES:
        raise InputError(
            f"[[expectations]] '{name}' is not a type that runs on DuckDB."
            f"{suggestion(name, TYPES)} Any rule on a row can be written as a SQL condition."
        )
    known = sorted(set(TYPES[name].__fields__) - _NOT_ARGUMENTS)
    if TYPES[name] is gxe.ExpectCompoundColumnsToBeUnique:
        known = ["column_list"]
    if unknown := sorted(set(arguments) - set(known)):
        raise InputError(
            f"[[expectations]] {name} has no argument '{unknown[0]}'."
            f"{suggestion(unknown[0], known)} It takes {', '.join(known)}."
        )
    try:
        return TYPES[name](**arguments)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['loc'][0]}: {first['msg']}".removeprefix("__root__: ")
    except GreatExpectationsError as error:
        cause = str(error)
    raise InputError(f"[[expectations]] {name}: {cause}")
