"""A source that is the user's own PostgreSQL query."""

import os
import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote as percent_encoded

import pyarrow.parquet as pq
from pyarrow import ArrowException
from sqlglot import TokenType, tokenize
from sqlglot.errors import TokenError

from scorewright.core.errors import InputError, SourceUnavailableError
from scorewright.core.values.months import add_months
from scorewright.core.values.text import matching, name_key
from scorewright.intake.date_range import DateRange
from scorewright.intake.extras import extra
from scorewright.intake.part import column_names
from scorewright.settings.sources import Source
from scorewright.sql.database import Database
from scorewright.sql.text import quote

if TYPE_CHECKING:
    from adbc_driver_manager.dbapi import Cursor

CONNECT_SECONDS = 20
_WHOLE = ("int2", "int4", "int8")
_DATED = ("date", "timestamp", "timestamptz")
# The server converts, since only it knows every type. A type that is not listed becomes text.
_CONVERSIONS = {
    **dict.fromkeys((*_WHOLE, "bool", "float8"), "{0}"),
    **dict.fromkeys(_DATED, "case when isfinite({0}) then {0}::date end"),
    "numeric": "{0}::float8",
    "money": "{0}::numeric::float8",
    "float4": "{0}::text::float8",  # So that 0.3 is the same double as in a CSV file.
}
# A double would round a long key.
_NUMERIC_KEY = r"regexp_replace({0}::text, '\.0*$', '')"
# libpq gives no SQLSTATE for a failed connection, nor the driver for an error among the rows.
_REFUSED = (
    "authentication|password|does not exist|pg_hba|not permitted|permission denied|invalid|URI"
    "|certificate|does not support SSL"
)
_PASSING_STATES = ("08", "40", "53", "55", "57", "58")


def fetch(
    source: Source, label: str, keys: Container[str], date_range: DateRange | None, path: Path
) -> None:
    """Stream the result into Parquet, in a repeatable order. `keys` are column `name_key`s."""
    query, ordered = _one_statement(source.query or "", label)
    unsorted = path if ordered else path.with_name("unsorted")
    with _cursor(source, label) as cursor:
        types = _types(cursor, query, label)
        columns = ", ".join(_converted(name, types[name], keys) for name in types)
        everything = f"select {columns} from (\n{query}\n) as source"
        within = _within(date_range, types, source) if date_range and date_range.prunes else None
        # As with partitions, a date range that holds no row prunes nothing.
        if not (within and _copy(cursor, f"{everything} where {within}", unsorted)):
            _copy(cursor, everything, unsorted)
    if not ordered:
        # A server returns rows as they come, which an update or a parallel scan changes.
        with Database() as database:
            ranked = "select * from read_parquet($file, hive_partitioning = false) order by all"
            database.write(ranked, path, file=escape(str(unsorted)))
        unsorted.unlink()


def _one_statement(query: str, label: str) -> tuple[str, bool]:
    """The query without a closing semicolon, and whether it orders its own rows."""
    try:
        tokens = tokenize(query, dialect="postgres")
    except TokenError:
        raise InputError(f"{label} has a quote or comment that is never closed.") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        query = query[: tokens.pop().start]
    kinds = [token.token_type for token in tokens]
    if not kinds or TokenType.SEMICOLON in kinds:
        raise InputError(f"{label} must be one SELECT.")
    depth, ordered = 0, False
    for kind in kinds:
        depth += (kind == TokenType.L_PAREN) - (kind == TokenType.R_PAREN)
        ordered |= kind == TokenType.ORDER_BY and depth == 0
    return query, ordered


def _types(cursor: "Cursor", query: str, label: str) -> dict[str, str]:
    cursor.execute(f"select * from (\n{query}\n) as source limit 0")
    schema = cursor.fetch_arrow_table().schema
    column_names(schema.names, label)
    return {field.name: field.metadata[b"POSTGRESQL:type"].decode() for field in schema}


def _converted(name: str, kind: str, keys: Container[str]) -> str:
    is_numeric_key = kind == "numeric" and name_key(name) in keys
    conversion = _NUMERIC_KEY if is_numeric_key else _CONVERSIONS.get(kind, "{0}::text")
    return f"{conversion.format(quote(name))} as {quote(name)}"


def _within(date_range: DateRange, types: dict[str, str], source: Source) -> str | None:
    """Drops only rows that surely lie outside, so an undated or misspelt one is still reported."""
    if (name := matching(date_range.column, types)) is None:
        return None
    column, end = quote(name), add_months(date_range.last, 1)
    if types[name] in _DATED:
        start = f"{column} >= '{date_range.first}' and " if date_range.first else ""
        return f"({start}{column} < '{end}') or {column} is null"
    if source.date_format:
        return None
    shape = "^(19|20)[0-9]{2}(-(0[1-9]|1[0-2])(-|$)|(0[1-9]|1[0-2])([0-9]{2})?$)"
    month = f"left(replace({column}::text, '-', ''), 6)"
    first = f"{date_range.first:%Y%m}" if date_range.first else "000000"
    outside = (
        f"{column}::text ~ '{shape}' and {month} not between '{first}' and '{date_range.last:%Y%m}'"
    )
    return f"({outside}) is not true"


def _copy(cursor: "Cursor", query: str, path: Path) -> int:
    """Gives the number of rows."""
    cursor.execute(query)
    batches, rows = cursor.fetch_record_batch(), 0
    with pq.ParquetWriter(path, batches.schema, compression="lz4", use_dictionary=False) as writer:
        for batch in batches:
            writer.write_batch(batch)
            rows += batch.num_rows
    return rows


@contextmanager
def _cursor(source: Source, label: str) -> Iterator["Cursor"]:
    """In a read-only transaction. No error that leaves here holds the password."""
    driver = extra("adbc_driver_postgresql.dbapi", "postgres", label)
    address = _address(source.url or "", _password(source))
    try:
        connection = driver.connect(address)
    except driver.Error as error:
        cause = str(error).rpartition("Failed to connect: ")[2].strip()
        cause = re.sub(r"password=[^&]*", "password=***", cause)  # A malformed URL is quoted.
        if re.search(_REFUSED, cause):
            raise SourceUnavailableError(f"{label}: the connection is refused. {cause}") from None
        away = f"{label}: the server cannot be reached. {cause}"
        raise SourceUnavailableError(away, may_pass=True) from None
    try:
        with connection, connection.cursor() as cursor:
            cursor.execute("set transaction read only")
            yield cursor
    except (driver.Error, OSError, ArrowException) as error:
        if not isinstance(error, driver.Error) and "[libpq]" not in str(error):
            raise
        raise _failure(error, label) from None


def _password(source: Source) -> str:
    """Empty if the settings name none: libpq then tries PGPASSWORD and its password file."""
    if variable := source.password_env:
        if variable not in os.environ:
            raise SourceUnavailableError(
                "The environment variable that password_env names is not set."
            )
        return os.environ[variable]
    if not source.password_secret:
        return ""
    from prefect.blocks.system import Secret

    try:
        secret: Any = Secret.load(source.password_secret)
        return str(secret.get())
    except ValueError:
        raise SourceUnavailableError(
            "The Prefect server has no Secret block of the name that password_secret gives."
        ) from None


def _address(url: str, password: str) -> str:
    added = [f"password={percent_encoded(password, safe='')}"] if password else []
    if "connect_timeout=" not in url and "PGCONNECT_TIMEOUT" not in os.environ:
        added.append(f"connect_timeout={CONNECT_SECONDS}")
    return url + ("&" if "?" in url else "?") + "&".join([*added, "client_encoding=UTF8"])


def _failure(error: Exception, label: str) -> Exception:
    state, text = getattr(error, "sqlstate", None) or "", str(error)
    cause = re.search(r"ERROR: +(.*)", text)
    if state.startswith(_PASSING_STATES) or not cause or "conflict with recovery" in text:
        return SourceUnavailableError(f"{label}: the server broke off.", may_pass=True)
    if state.startswith(("42", "25", "0A", "3F")):
        return SourceUnavailableError(f"{label} failed: {cause[1]}.")
    # Other errors may quote the cell that they met.
    return InputError(f"{label} failed as it ran.", private=cause[1])
