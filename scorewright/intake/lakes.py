"""Refusing Delta Lake, Iceberg and Hudi tables, whose folders also hold superseded files."""

import re
from collections.abc import Collection, Iterable

from scorewright.core.errors import InputError

# Globs, from a table's folder, that find the names which `refuse_lake_tables` looks for.
MARKERS = ("_delta_log", ".hoodie", "metadata/*.metadata.json*")
_FORMATS = {
    "a Delta Lake": r"_delta_log(/|$)",
    "a Hudi": r"\.hoodie(/|$)",
    "an Iceberg": r"metadata/(v\d+|\d+-[0-9a-f-]+)(\.gz)?\.metadata\.json",
}


def refuse_lake_tables(files: Collection[str], names: Iterable[str], label: str) -> None:
    """`files` are those about to be read, and `names` any around them. Both are paths with `/`."""
    for name in names:
        for kind, marker in _FORMATS.items():
            if found := re.search(rf"(?<![^/]){marker}", name):
                table = name[: found.start()]
                if any(file.startswith(table) and file.endswith(".parquet") for file in files):
                    raise InputError(
                        f"{label} is in {kind} table, whose files also hold rows that were later "
                        "changed or deleted. Export the table's current rows as plain Parquet."
                    )
