"""DuckDB as Great Expectations needs it: a dialect of our own, so no other engine is touched."""

from typing import Any

import duckdb
import duckdb_engine
import sqlalchemy as sa
from great_expectations.execution_engine.sqlalchemy_execution_engine import (
    SqlAlchemyExecutionEngine,
)
from sqlalchemy.dialects import postgresql, registry
from sqlalchemy.dialects.postgresql.base import PGCompiler, PGExecutionContext, PGIdentifierPreparer
from sqlalchemy.engine.cursor import FullyBufferedCursorFetchStrategy

from scorewright.sql.text import quote

_TYPES: dict[str, type[sa.types.TypeEngine[Any]]] = {
    "VARCHAR": sa.String,
    "BOOLEAN": sa.Boolean,
    "DATE": sa.Date,
    "DOUBLE": sa.Double,
    "FLOAT": sa.Float,
    "BIGINT": sa.BigInteger,
    "INTEGER": sa.Integer,
}


class _Buffered(PGExecutionContext):
    def post_exec(self) -> None:
        # Results are read after later queries have run, and DuckDB keeps only the latest.
        self.cursor_fetch_strategy = FullyBufferedCursorFetchStrategy(self.cursor)


class _Compiler(PGCompiler):
    def visit_custom_op_binary(self, element: Any, operator: Any, **how: Any) -> Any:
        # An expectation's regex may match anywhere, but DuckDB's ~ must match the whole value.
        if operator.opstring not in ("~", "!~"):
            return super().visit_custom_op_binary(element, operator, **how)  # type: ignore[no-untyped-call]
        found = sa.func.regexp_matches(sa.cast(element.left, sa.String), element.right)
        return self.process(found if operator.opstring == "~" else sa.not_(found), **how)


class _AlwaysQuoted(PGIdentifierPreparer):
    def quote(self, ident: str) -> str:
        return quote(ident)


class BorrowedDuckDB(duckdb_engine.Dialect):
    """Borrows a connection, and so neither opens transactions on it nor closes it."""

    supports_statement_cache = False
    execution_ctx_cls = _Buffered  # type: ignore[assignment]
    statement_compiler = _Compiler
    preparer = _AlwaysQuoted  # type: ignore[assignment]

    def _leave_alone(self, *args: Any, **kwargs: Any) -> None:
        pass

    initialize = do_begin = do_commit = do_rollback = do_close = _leave_alone

    def get_pk_constraint(self, *args: Any, **kwargs: Any) -> Any:
        return {"constrained_columns": []}

    def get_columns(self, connection: Any, table_name: str, *args: Any, **kwargs: Any) -> Any:
        described = connection.exec_driver_sql(f"describe {quote(table_name)}")
        return [
            {"name": name, "type": _TYPES.get(kind, sa.types.NullType)()}
            for name, kind, *_ in described
        ]


registry.register("duckdb.scorewright", __name__, BorrowedDuckDB.__name__)


def execution_engine(connection: duckdb.DuckDBPyConnection) -> SqlAlchemyExecutionEngine:
    engine = sa.create_engine(
        "duckdb+scorewright://",
        creator=lambda: duckdb_engine.ConnectionWrapper(connection),
        poolclass=sa.StaticPool,
    )
    execution = SqlAlchemyExecutionEngine(engine=engine, create_temp_table=False)
    execution.dialect_module = postgresql  # Lets the regex and LIKE expectations build their SQL.
    return execution
