"""DuckDB's parse tree of a user's SQL: getting it, walking it and turning it back into text."""

import json
from collections.abc import Iterator
from typing import Any

from scorewright.core.values.text import name_key
from scorewright.sql.database import Database

Node = dict[str, Any]


def parse(db: Database, sql: str) -> Node:
    """A tree with `statements`, or else with `error` set and an `error_message`."""
    tree: Node = json.loads(db.row("select json_serialize_sql($sql) as tree", sql=sql)["tree"])
    return tree


def sql_of(db: Database, tree: Node) -> str:
    return str(db.row("select json_deserialize_sql($tree) as sql", tree=json.dumps(tree))["sql"])


def children(tree: object) -> list[object]:
    if isinstance(tree, dict):
        return list(tree.values())
    return tree if isinstance(tree, list) else []


def nodes(tree: object) -> Iterator[Node]:
    """Every node, parents first."""
    if isinstance(tree, dict):
        yield tree
    for child in children(tree):
        yield from nodes(child)


def operands(node: Node) -> list[Node]:
    """The arguments of a function, or the sides of an operator."""
    arguments = [each["expression"] for each in node.get("arguments", ())]
    sides = [node[side] for side in ("left", "right") if side in node]
    return [*arguments, *node.get("children", ()), *sides]


def column_key(node: Node) -> str | None:
    """The `name_key` of the column, if the node is a bare column."""
    return name_key(node["column_names"][-1]) if node.get("class") == "COLUMN_REF" else None


def constant_text(node: Node) -> str:
    """A constant as it is written, without quotes. Empty for any other node."""
    if node.get("function_name") == "+" and len(node["arguments"]) == 1:
        return constant_text(operands(node)[0])
    return str(node.get("literal", {}).get("text", ""))


def is_string(node: Node) -> bool:
    return bool(node.get("literal", {}).get("kind") == "STRING")
