"""Reading the user's feature SQL with DuckDB's parser, to learn what it needs before it runs."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scorewright.core.errors import InputError
from scorewright.core.values.categories import MISSING_WORDS
from scorewright.core.values.text import matching_codes, name_key
from scorewright.sql.database import Database

if TYPE_CHECKING:
    from sqlglot import exp

Node = dict[str, Any]

_CLOCK = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_UNREPEATABLE = _CLOCK | {
    *("now", "today", "ago", "transaction_timestamp", "get_current_time", "get_current_timestamp"),
    *("current_localtime", "current_localtimestamp"),
    *("random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"),
}
_ROW_MAKERS = {"range", "generate_series", "unnest"}


@dataclass(frozen=True)
class Parsed:
    names: list[str]  # What may be a column: the parser cannot tell those from aliases.
    tables: list[str]
    outputs: list[str]


def parse_expression(db: Database, text: str, title: str) -> Parsed:
    root = _parse(db, f"select (\n{text}\n)", title)
    if any(node.get("class") in ("SUBQUERY", "WINDOW", "STAR") for node in _walk(root)):
        raise InputError(
            f"{title} may read only its own row, so it takes no subquery, window function or *. "
            "To summarise a history, use sql_files."
        )
    return Parsed(names=_names(root), tables=[], outputs=[])


def parse_query(db: Database, text: str, title: str) -> Parsed:
    first = root = _parse(db, text, title)
    while "select_list" not in first:
        first = first["children"][0]
    outputs = [item.get("alias") for item in first["select_list"]]
    if not all(outputs):
        raise InputError(f"{title}: name each column of the result, as in `max(x) as worst_x`.")
    return Parsed(names=_names(root), tables=list(_tables(root, set(), title)), outputs=outputs)


def _parse(db: Database, text: str, title: str) -> Node:
    tree = json.loads(db.row("select json_serialize_sql($text) as tree", text=text)["tree"])
    if tree["error"]:
        raise InputError(f"{title} does not parse as a query: {tree['error_message']}")
    if len(tree["statements"]) != 1:
        raise InputError(f"{title} must be one SELECT.")
    root: Node = tree["statements"][0]["node"]
    for node in _walk(root):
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
    lambdas = [node["lhs"] for node in _walk(root) if node.get("class") == "LAMBDA"]
    local = {name for node in _walk(lambdas) for name in node.get("column_names", ())}
    names = (
        name
        for node in _walk(root)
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
    for child in _children(tree):
        yield from _tables(child, own, title)


def _walk(tree: object) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    for child in _children(tree):
        yield from _walk(child)


def _children(tree: object) -> list[object]:
    if isinstance(tree, dict):
        return list(tree.values())
    return tree if isinstance(tree, list) else []


def tests_for(text: str, column: str, values: Iterable[float | str]) -> bool:
    """Whether an expression asks if the column is one of these values, by =, <> or IN."""
    spelled = [
        side.name if side.is_string else side.sql()
        for name, side in _comparisons(text)
        if name == name_key(column)
    ]
    return bool(matching_codes(spelled, list(values)))


def compared_words(texts: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """By folded name, the words that these expressions or queries compare a column with."""
    found: dict[str, tuple[str, ...]] = {}
    for name, side in (pair for text in texts if "'" in text for pair in _comparisons(text)):
        word = side.name if side.is_string else ""
        # Reading makes these into null and flags, whatever their spelling.
        if any(map(str.isalpha, word)) and word.lower() not in (*MISSING_WORDS, "true", "false"):
            found[name] = (*found.get(name, ()), word)
    return found


def columns_named(texts: Iterable[str]) -> set[str]:
    """Folded, every name in these expressions or queries that may be a column."""
    trees = [tree for text in texts for tree in _trees(text)]
    return {name_key(node.name) for tree in trees for node in tree.walk() if node.key == "column"}


def _trees(text: str) -> list["exp.Expr"]:
    import sqlglot

    try:
        trees = sqlglot.parse(text, dialect="duckdb", error_level=sqlglot.ErrorLevel.IGNORE)
    except sqlglot.TokenError:
        return []  # DuckDB says what is wrong when it runs the text.
    return [tree for tree in trees if tree]


def _comparisons(text: str) -> Iterator[tuple[str, "exp.Expr"]]:
    """Each bare column, folded, with each thing that it must equal or not equal."""
    from sqlglot import exp

    tests = exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In, exp.Case
    for test in (test for tree in _trees(text) for test in tree.find_all(*tests)):
        if isinstance(test, exp.Case):
            parts = [test.this, *(branch.this for branch in test.args["ifs"])] if test.this else []
        else:
            parts = list(test.iter_expressions())
        sides = [part.unnest() for part in parts if part]
        for column in (side for side in sides if isinstance(side, exp.Column)):
            yield from ((name_key(column.name), side) for side in sides if side is not column)
