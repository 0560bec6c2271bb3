"""DuckDB's errors in a user's own SQL, as messages that name the setting."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from scorewright.core.errors import InputError


@contextmanager
def blamed_on(setting: str) -> Iterator[None]:
    """An error met while reading rows can quote a cell, so its text stays private."""
    try:
        yield
    except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
        raise InputError(f"{setting} is not valid SQL. {_cause(error)}") from None
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        raise InputError(f"{setting} fails on a value of the data.", _cause(error)) from None


def _cause(error: duckdb.Error) -> str:
    # The rest points into our query around the user's text.
    return str(error).split("\nLINE ")[0].strip()
