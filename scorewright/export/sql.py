"""A card as one SELECT."""

from functools import reduce
from itertools import pairwise

from sqlglot import exp

from scorewright.core.card.card import Card
from scorewright.core.errors import InputError
from scorewright.core.strategy.policy import Policy
from scorewright.export.dialects import Dialect, dialect_named
from scorewright.export.outputs import Steps, overrides, policy_outputs
from scorewright.export.routes import Route, routes
from scorewright.export.sql_conditions import Branch, SqlConditions, case

_APPLICANT, _SCORED = "applicant", "scored"
# Wide enough for a column's missing words to stay on one line.
_LINE_WIDTH = 200


def card_sql(
    card: Card, dialect: str = "duckdb", table: str = "applicants", prefix: str = ""
) -> str:
    """The card's outputs, their names after `prefix`, and then every column of the table.

    The outputs stand first because, of two columns with one name, engines take the first or stop.
    """
    engine, policy = dialect_named(dialect), card.policy
    _refuse_clashes(engine, list(card.inputs))
    ways, inputs = routes(card), SqlConditions(engine, _APPLICANT, card)
    total = _by_route(ways, inputs, [_total(way.card, inputs) for way in ways])
    unreadable = [(test, exp.null()) for test in inputs.unreadable()]
    first = {"score": case(unreadable, total)}
    if policy.decides:
        hits = [(inputs.truth(when), engine.text(name)) for name, when in overrides(card)]
        first["rule"] = case([*unreadable, *hits], exp.null())
    for name in first:
        if engine.name_key(prefix + name) in map(engine.name_key, card.constants):
            raise InputError(
                f"A condition of the card reads a column called '{prefix}{name}'. Give a --prefix."
            )
    scoring = exp.select(*_named(first, engine, prefix))
    source, results = _table(engine, table), SqlConditions(engine, _SCORED, card)
    score, rule = (results.column(prefix + name) for name in ("score", "rule"))

    if engine.name == "postgres":
        # It would stop at an input called score. OFFSET keeps it from summing for each output.
        beside = exp.Lateral(this=scoring.offset(0).subquery(), alias=_alias(_SCORED))
        query = exp.select(_star(_SCORED), _star(_APPLICANT)).from_(source)
        query, results = query.join(beside, join_type="cross"), inputs
    else:
        inner = scoring.select(_star(_APPLICANT)).from_(source)
        query = exp.select(_star(_SCORED)).from_(inner.subquery(_SCORED))
    derived = {"pd": _pd(card, engine, score)} | _policy(policy, engine, results, score, rule)
    for mark in ways[-1].marks:
        derived[mark] = _by_route(ways, results, [_constant(w.marks[mark], engine) for w in ways])
    query.set("expressions", [*_named(derived, engine, prefix), *query.expressions])
    return query.sql(dialect=engine.name, pretty=True, max_text_width=_LINE_WIDTH) + "\n"


def _named(values: dict[str, exp.Expr], engine: Dialect, prefix: str) -> list[exp.Expr]:
    return [exp.alias_(value, engine.identifier(prefix + name)) for name, value in values.items()]


def _total(card: Card | None, inputs: SqlConditions) -> exp.Expr:
    if card is None:
        return exp.null()
    points = map(inputs.points, card.characteristics)
    return reduce(lambda a, b: exp.Add(this=a, expression=b), points)


def _by_route(ways: list[Route], inputs: SqlConditions, results: list[exp.Expr]) -> exp.Expr:
    tests = (inputs.truth(way.when) for way in ways if way.when)
    return case(zip(tests, results, strict=False), results[-1])


def _constant(value: str | float | None, engine: Dialect) -> exp.Expr:
    if value is None:
        return exp.null()
    return engine.text(value) if isinstance(value, str) else engine.number(value)


def _refuse_clashes(engine: Dialect, names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(engine.name_key(name), name)) != name:
            raise InputError(f"To {engine.name}, '{other}' and '{name}' are the same column.")


def _table(engine: Dialect, name: str) -> exp.Table:
    parts = name.split(".")
    if len(parts) > 3 or not all(parts):
        raise InputError(f"'{name}' is not a table, schema.table or database.schema.table.")
    named = zip(("this", "db", "catalog"), map(engine.identifier, parts[::-1]), strict=False)
    return exp.Table(**dict(named), alias=_alias(_APPLICANT))


def _alias(name: str) -> exp.TableAlias:
    return exp.TableAlias(this=exp.to_identifier(name))


def _star(alias: str) -> exp.Expr:
    return exp.Column(this=exp.Star(), table=exp.to_identifier(alias))


def _pd(card: Card, engine: Dialect, score: exp.Expr) -> exp.Expr:
    above = exp.paren(exp.cast(score, "double") - engine.number(card.scaling.offset))
    odds = exp.Exp(this=above / engine.number(card.scaling.factor))
    return exp.convert(1) / exp.paren(exp.convert(1) + odds)


def _policy(
    policy: Policy, engine: Dialect, inputs: SqlConditions, score: exp.Expr, rule: exp.Expr
) -> dict[str, exp.Expr]:
    outputs = {}
    for name, output in policy_outputs(policy).items():
        # A row that has no score must not fall through to the best grade.
        branches: list[Branch] = [(score.is_(exp.null()), exp.null())]
        branches += [
            (rule.isin(*map(engine.text, names)), _constant(value, engine))
            for names, value in output.by_rule
        ]
        branches += [
            (inputs.truth(when), _stepped(steps, engine, score))
            for when, steps in output.by_segment
        ]
        outputs[name] = case(branches, _stepped(output.usual, engine, score))
    return outputs


def _stepped(steps: Steps, engine: Dialect, score: exp.Expr) -> exp.Expr:
    below = [
        (score < exp.convert(end), _constant(value, engine))
        for (_, value), (end, _) in pairwise(steps)
    ]
    return case(below, _constant(steps[-1][1], engine))
