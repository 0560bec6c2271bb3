"""A source that is the user's own DuckDB query."""

import json
from collections.abc import Iterator
from glob import escape
from pathlib import Path
from typing import Any

import duckdb

from scorewright.core.errors import InputError, SourceUnavailableError
from scorewright.intake.files import DELIMITED, PARQUET
from scorewright.intake.part import column_names
from scorewright.sql.database import Database

Node = dict[str, Any]
_FILE_ENDINGS = (*DELIMITED, *PARQUET, ".json", ".jsonl", ".ndjson", ".zst")
_FILE_FUNCTIONS = ("read_", "parquet_", "sniff_csv", "glob")
_ROW_FUNCTIONS = """
    select function_name from duckdb_functions() group by all
    having bool_and(function_type = 'table' or function_type = 'scalar' and stability <> 'VOLATILE')
"""


def run_query(query: str, label: str, folder: Path, result: Path) -> None:
    """Write the result as Parquet, with the query's paths taken from `folder`."""
    with Database() as database:
        try:
            anchored = _anchored(database, query, label, folder)
            if not _is_row_by_row(database, anchored):
                # With more, joins and ties come out in another order, and sums in other digits.
                database.connection.sql("set threads = 1")
            written = database.write(anchored, result).dtypes.names()
            # DuckDB writes a second `x` as `x_1`. Asking it costs another pass over each CSV file.
            if {name.lower() for name in written} & set(map(_unnumbered, written)):
                column_names(database.frame(f"describe {anchored}")["column_name"].to_list(), label)
        except duckdb.Error as error:
            raise _failure(error, label) from None


def _is_row_by_row(database: Database, query: str) -> bool:
    """Whether it only picks, computes and stacks rows, which keep their order on any threads."""
    harmless = {None, *database.frame(_ROW_FUNCTIONS).to_series()}
    return not any(
        node.get("type") in ("JOIN", "PIVOT", "DISTINCT_MODIFIER", "RECURSIVE_CTE_NODE")
        or node.get("class") in ("WINDOW", "SUBQUERY")
        or node.get("function_name") not in harmless
        or any(node.get(key) for key in ("orders", "group_expressions", "sample"))
        or node.get("aggregate_handling") == "FORCE_AGGREGATES"
        or (node.get("setop_type", "UNION"), node.get("setop_all", True)) != ("UNION", True)
        for node in _nodes(_parse(database, query))
    )


def _unnumbered(name: str) -> str | None:
    stem, _, number = name.lower().rpartition("_")
    return stem if number.isdigit() else None


def _failure(error: duckdb.Error, label: str) -> InputError:
    message = f"{label} failed. {str(error).partition('LINE ')[0].strip()}"
    if isinstance(error, duckdb.IOException | duckdb.CatalogException):
        return SourceUnavailableError(message)
    if isinstance(error, duckdb.BinderException):
        return InputError(message)
    # Other errors quote the cell that they met.
    return InputError(f"{label} failed on its data ({type(error).__name__}).", private=str(error))


def _anchored(database: Database, query: str, label: str, folder: Path) -> str:
    """DuckDB tries the working directory before any search path, so paths are made absolute."""
    tree = _parse(database, query)
    if tree["error"] or len(tree["statements"]) != 1:
        cause = tree.get("error_message", "it has none or several")
        raise InputError(f"{label} must be one SELECT: {cause}.")
    for node in list(_nodes(tree)):
        if node.get("type") == "BASE_TABLE":
            _spell_out_reader(database, node)
    for node in list(_nodes(tree)):
        if node.get("type") == "TABLE_FUNCTION":
            _anchor(database, node["function"], folder)
    return str(database.row("select json_deserialize_sql($j) as sql", j=json.dumps(tree))["sql"])


def _parse(database: Database, query: str) -> Node:
    tree: Node = json.loads(database.row("select json_serialize_sql($q) as j", q=query)["j"])
    return tree


def _call(database: Database, call: str) -> Node:
    table: Node = _parse(database, f"from {call}")["statements"][0]["node"]["from_table"]
    return table


def _nodes(tree: object) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(child)


def _spell_out_reader(database: Database, table: Node) -> None:
    """`from 'loans.csv'` becomes `from read_csv('loans.csv') as loans`."""
    path = ".".join(table["qualified_name"]["path"])
    if not path.lower().endswith(_FILE_ENDINGS):
        return
    kind = "parquet" if path.lower().endswith(PARQUET) else "csv"
    kind = "json" if any("json" in end for end in Path(path.lower()).suffixes) else kind
    call = _call(database, f"read_{kind}('')")
    call["function"]["arguments"][0]["expression"]["literal"]["text"] = path
    call |= {key: table[key] for key in ("sample", "column_name_alias") if key in table}
    call["alias"] = table.get("alias") or Path(path).name.partition(".")[0]
    table.clear()
    table.update(call)


def _anchor(database: Database, function: Node, folder: Path) -> None:
    name, arguments = function["function_name"].lower(), function["arguments"]
    if not (name.startswith(_FILE_FUNCTIONS) and arguments):
        return
    first = arguments[0]["expression"]
    listed = first.get("function_name") == "list_value"
    for path in [item["expression"] for item in first["arguments"]] if listed else [first]:
        if path["class"] != "CONSTANT":
            raise InputError(f"Write each path of {name}() in the query as plain quoted text.")
        if "://" not in (text := path["literal"]["text"]):
            path["literal"]["text"] = str(escape(str(folder)) / Path(text).expanduser())
    if name.startswith("read_csv") and "sample_size" not in json.dumps(arguments).lower():
        # From its usual sample, DuckDB takes a column for whole numbers and rounds later decimals.
        arguments += _call(database, "read_csv(sample_size = -1)")["function"]["arguments"]
