"""From the small part of SQL that a stored condition may use, to a predicate."""

import sqlglot
from pydantic import ValidationError
from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from scorewright.core.card.conditions import number_text
from scorewright.core.card.predicates import (
    Among,
    Comparison,
    Constant,
    IsNull,
    Junction,
    Not,
    Operator,
    Predicate,
    columns_read,
)
from scorewright.core.errors import InputError

LONGEST = 5_000
_ALLOWED = "Use a column with =, <>, <, <=, >, >=, IN, BETWEEN or IS NULL, and AND, OR and NOT."
# Each operator, and what it becomes when the constant stands on the left.
_OPERATORS: dict[type[exp.Expr], tuple[Operator, Operator]] = {
    exp.EQ: ("=", "="),
    exp.NEQ: ("<>", "<>"),
    exp.LT: ("<", ">"),
    exp.LTE: ("<=", ">="),
    exp.GT: (">", "<"),
    exp.GTE: (">=", "<="),
}


def parse_predicate(sql: str) -> Predicate:
    """Column names keep their case. SQLGlot is slow to import, so import this module late."""
    if len(sql) > LONGEST:
        raise InputError(f"A condition may have at most {LONGEST:,} characters.")
    try:
        predicate = _predicate(sqlglot.parse_one(sql, dialect="duckdb"))
    except (sqlglot.errors.SqlglotError, RecursionError):
        raise InputError(f"The condition `{sql}` cannot be read as SQL. {_ALLOWED}") from None
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"In the condition `{sql}`: {cause}.") from None
    columns_read(predicate)
    return predicate


def _predicate(node: exp.Expr) -> Predicate:
    node = node.unnest()
    given = {part for part, value in node.args.items() if value}
    match node:
        case exp.And() | exp.Or():
            parts = tuple(map(_predicate, node.flatten()))
            return Junction(kind="and" if isinstance(node, exp.And) else "or", parts=parts)
        case exp.Not():
            return Not(part=_predicate(node.this))
        case exp.Is() if isinstance(node.expression, exp.Null):
            missing = IsNull(column=_column(node.this))
            return Not(part=missing) if "negate" in given else missing
        case exp.In() if given == {"this", "expressions"}:
            return Among(column=_column(node.this), values=tuple(map(_constant, node.expressions)))
        case exp.Between() if given == {"this", "low", "high"}:
            ends = (
                _compare(node.this, ">=", node.args["low"]),
                _compare(node.this, "<=", node.args["high"]),
            )
            return Junction(kind="and", parts=ends)
        case exp.Column():
            return Comparison(column=_column(node), operator="=", value=True)
        case exp.Binary() if type(node) in _OPERATORS:
            plain, mirrored = _OPERATORS[type(node)]
            if isinstance(node.right.unnest(), exp.Column) and not node.left.find(exp.Column):
                return _compare(node.right, mirrored, node.left)
            return _compare(node.left, plain, node.right)
    raise _refusal(node, "is not allowed")


def _compare(column: exp.Expr, operator: Operator, constant: exp.Expr) -> Comparison:
    return Comparison(column=_column(column), operator=operator, value=_constant(constant))


def _column(node: exp.Expr) -> str:
    node = node.unnest()
    if isinstance(node, exp.Column) and not node.table:
        return node.name
    raise _refusal(node, "is not a column's name")


def _constant(node: exp.Expr) -> Constant:
    node = node.unnest()
    if isinstance(node, exp.Boolean):
        return bool(node.this)
    if node.is_string:
        return node.name
    if node.is_number:
        return float(node.to_py())
    raise _refusal(node, "is not a number, text in single quotes, true or false")


def _refusal(node: exp.Expr, cause: str) -> InputError:
    return InputError(f"In a stored condition, `{node.sql(dialect='duckdb')}` {cause}. {_ALLOWED}")


def as_sql(predicate: Predicate) -> str:
    """Text that `parse_predicate` reads back as the same condition."""
    return _expression(predicate).sql("duckdb")


def _expression(predicate: Predicate) -> exp.Expr:
    match predicate:
        case Junction(kind=kind, parts=parts):
            return (exp.and_ if kind == "and" else exp.or_)(*map(_expression, parts))
        case Not(part=part):
            return exp.not_(_expression(part))
    name = predicate.column
    plain = name.isidentifier() and name.isascii() and name.upper() not in DuckDB.Tokenizer.KEYWORDS
    column = exp.column(name, quoted=not plain)
    if isinstance(predicate, IsNull):
        return column.is_(exp.null())
    if isinstance(predicate, Among):
        return column.isin(*map(_literal, predicate.values))
    (node,) = (node for node, (sign, _) in _OPERATORS.items() if sign == predicate.operator)
    return node(this=column, expression=_literal(predicate.value))


def _literal(value: Constant) -> exp.Expr:
    return (
        exp.Literal.number(number_text(value)) if isinstance(value, float) else exp.convert(value)
    )
