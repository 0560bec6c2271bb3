"""DuckDB's errors in a user's own SQL, as messages that name the setting."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from scorewright.core.errors import InputError

# Errors in the text of a query. Any other may quote a value of the data.
STATEMENT_ERRORS = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)


@contextmanager
def reported_as(setting: str) -> Iterator[None]:
    """Turn DuckDB's errors into an InputError about `setting`. A quoted cell stays private."""
    try:
        yield
    except STATEMENT_ERRORS as error:
        raise InputError(f"{setting} is not valid SQL. {cause_of(error)}") from None
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        raise InputError(f"{setting} fails on a value of the data.", cause_of(error)) from None


def cause_of(error: duckdb.Error) -> str:
    """DuckDB's message without its excerpt, which points into our query around the user's text."""
    return str(error).split("\nLINE ")[0].strip()
