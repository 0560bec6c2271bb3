"""What a user's SQL expression or query reads, learned from its parse tree before it runs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from scorewright.core.errors import InputError
from scorewright.core.values.categories import MISSING_WORDS
from scorewright.core.values.text import matching_codes, name_key
from scorewright.sql.database import Database
from scorewright.sql.parse_tree import (
    Node,
    children,
    column_key,
    constant_text,
    is_string,
    nodes,
    operands,
    parse,
)

_CLOCK = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_UNREPEATABLE = _CLOCK | {
    *("now", "today", "ago", "transaction_timestamp", "get_current_time", "get_current_timestamp"),
    *("current_localtime", "current_localtimestamp"),
    *("random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"),
}
_ROW_MAKERS = {"range", "generate_series", "unnest"}
_EQUALITY = re.compile("COMPARE_(EQUAL|NOTEQUAL|IN|(NOT_)?DISTINCT_FROM)")


@dataclass(frozen=True)
class SqlNames:
    names: list[str]  # What may be a column: the parser cannot tell those from aliases.
    tables: list[str]
    outputs: list[str]


def parse_expression(db: Database, text: str, title: str) -> SqlNames:
    root = _parse(db, f"select (\n{text}\n)", title)
    if any(node.get("class") in ("SUBQUERY", "WINDOW", "STAR") for node in nodes(root)):
        raise InputError(
            f"{title} may read only its own row, so it takes no subquery, window function or *. "
            "To summarise a history, use sql_files."
        )
    return SqlNames(names=_names(root), tables=[], outputs=[])


def parse_query(db: Database, text: str, title: str) -> SqlNames:
    first = root = _parse(db, text, title)
    while "select_list" not in first:
        first = first["children"][0]
    outputs = [item.get("alias") for item in first["select_list"]]
    if not all(outputs):
        raise InputError(f"{title}: name each column of the result, as in `max(x) as worst_x`.")
    return SqlNames(names=_names(root), tables=list(_tables(root, set(), title)), outputs=outputs)


def _parse(db: Database, text: str, title: str) -> Node:
    tree = parse(db, text)
    if tree["error"]:
        raise InputError(f"{title} does not parse as a query: {tree['error_message']}")
    if len(tree["statements"]) != 1:
        raise InputError(f"{title} must be one SELECT.")
    root: Node = tree["statements"][0]["node"]
    for node in nodes(root):
        if used := _unrepeatable(node):
            raise InputError(
                f"{title} uses {used}, which gives another value in each run. "
                "For the date of the case, use observed_on."
            )
        if node.get("class") == "STAR" and node["columns"]:
            raise InputError(f"{title} must name the columns that it reads, without COLUMNS().")
    return root


def _unrepeatable(node: Node) -> str | None:
    function = node.get("function_name", "").lower()
    if function in _UNREPEATABLE or (function == "age" and len(node["arguments"]) == 1):
        return f"{function}()"
    if node.get("sample"):
        return "a sample"
    return next((name for name in node.get("column_names", ()) if name.lower() in _CLOCK), None)


def _names(root: Node) -> list[str]:
    lambdas = [node["lhs"] for node in nodes(root) if node.get("class") == "LAMBDA"]
    local = {name for node in nodes(lambdas) for name in node.get("column_names", ())}
    names = (
        name
        for node in nodes(root)
        for name in (*node.get("column_names", ())[-1:], *node.get("using_columns", ()))
    )
    return [name for name in dict.fromkeys(names) if name not in local]


def _tables(tree: object, own: set[str], title: str) -> Iterator[str]:
    """The tables read, apart from the query's `own` CTEs."""
    if isinstance(tree, dict):
        own = own | {cte["key"].casefold() for cte in tree.get("cte_map", {}).get("map", ())}
        if tree.get("type") == "TABLE_FUNCTION":
            function = tree["function"]["function_name"]
            if function not in _ROW_MAKERS:
                raise InputError(
                    f"{title} reads {function}(), which is not cut at the observation point. "
                    "Make that table a [[history]]."
                )
        if tree.get("type") == "BASE_TABLE" and tree["table_name"].casefold() not in own:
            yield tree["table_name"]
    for child in children(tree):
        yield from _tables(child, own, title)


def tests_for(text: str, column: str, values: Iterable[float | str]) -> bool:
    """Whether an expression asks if the column is one of these values, by =, <> or IN."""
    sides = [side for key, side in _comparisons([text]) if key == name_key(column)]
    constants = [constant_text(side) for side in sides if is_string(side) or constant_text(side)]
    return bool(matching_codes(constants, list(values)))


def compared_words(texts: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """By `name_key`, the words that these expressions or queries compare a column with."""
    found: dict[str, tuple[str, ...]] = {}
    for key, side in _comparisons([text for text in texts if "'" in text]):
        word = constant_text(side) if is_string(side) else ""
        # The reader turns these into nulls and flags, whatever their spelling.
        if any(map(str.isalpha, word)) and word.lower() not in (*MISSING_WORDS, "true", "false"):
            found[key] = (*found.get(key, ()), word)
    return found


def columns_named(texts: Iterable[str]) -> set[str]:
    """The `name_key` of every name in these expressions or queries that may be a column."""
    return set(filter(None, map(column_key, _all_nodes(list(texts)))))


def _all_nodes(texts: list[str]) -> Iterator[Node]:
    """Text that does not parse adds nothing. DuckDB says what is wrong when it runs the text."""
    if texts:
        with Database() as db:
            for text in texts:
                expression = parse(db, f"select (\n{text}\n)")
                yield from nodes(parse(db, text) if expression["error"] else expression)


def _comparisons(texts: list[str]) -> Iterator[tuple[str, Node]]:
    """The `name_key` of each bare column, with each thing that it must equal or not equal."""
    for node in _all_nodes(texts):
        sides = _compared(node)
        for key in filter(None, map(column_key, sides)):
            yield from ((key, side) for side in sides)


def _compared(node: Node) -> list[Node]:
    """The sides of an equality or IN. The parser turns a CASE on a value into equalities."""
    if node.get("function_name") == "contains" and (sides := operands(node)):  # `x in [1, 2]`
        is_list = sides[0].get("function_name") == "list_value"
        return [*sides[1:], *operands(sides[0])] if is_list else []
    return operands(node) if _EQUALITY.fullmatch(str(node.get("type"))) else []
