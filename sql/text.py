"""Building SQL text from the files of this package. Nothing here runs it."""

from pathlib import Path
from typing import LiteralString

from jinja2 import Environment, FileSystemLoader, StrictUndefined


class Sql(str):
    """Text that is SQL on purpose: a quoted name, one of our files, or the user's own code."""


def quote(name: str) -> Sql:
    """The one way that a name reaches SQL."""
    return Sql('"' + name.replace('"', '""') + '"')


def column_or(name: str | None, otherwise: LiteralString = "null") -> Sql:
    """An optional column, or the constant that stands in for it."""
    return Sql(otherwise) if name is None else quote(name)


def _only_sql(value: object) -> object:
    if isinstance(value, Sql | int):
        return value
    raise TypeError("A template prints only Sql and whole numbers. Bind other values as $name.")


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    undefined=StrictUndefined,
    finalize=_only_sql,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["name"] = quote


def query(file: str, /, **shape: object) -> Sql:
    """The SELECT in `<file>.sql`.

    `shape` decides its structure only: `{{ column | name }}` quotes a name and `{% if %}` drops
    an optional part. Values are `$parameters`, bound when it runs.
    """
    return Sql(_TEMPLATES.get_template(f"{file}.sql").render(shape))
