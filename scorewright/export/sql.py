"""A card as one SELECT."""

from functools import reduce
from itertools import pairwise

from sqlglot import exp

from scorewright.core.card import Card
from scorewright.core.constants import named_categories, named_constants
from scorewright.core.errors import InputError
from scorewright.core.strategy.policy import DECLINE, Policy
from scorewright.export.dialects import Dialect, dialect_named
from scorewright.export.outputs import Steps, policy_steps
from scorewright.export.routes import Route, routes
from scorewright.export.sql_conditions import Conditions, case

_APPLICANT, _SCORED = "applicant", "scored"


def card_sql(
    card: Card, dialect: str = "duckdb", table: str = "applicants", prefix: str = ""
) -> str:
    """The card's outputs, their names after `prefix`, and then every column of the table.

    The outputs stand first because, of two columns with one name, engines take the first or stop.
    """
    engine, policy, name = dialect_named(dialect), card.policy, f"{prefix}score"
    _refuse_clashes(engine, list(card.inputs))
    if engine.folded(name) in map(engine.folded, named_constants(card)):
        raise InputError(
            f"A condition of the card reads a column called '{name}'. Give a --prefix."
        )
    text, ways = named_categories(card), routes(card)
    inputs, results = Conditions(engine, _APPLICANT, text), Conditions(engine, _SCORED, text)
    total = _by_route(ways, inputs, [_total(way.card, inputs) for way in ways])
    scoring = exp.select(exp.alias_(total, engine.identifier(name)))
    source, score = _table(engine, table), results.column(name)

    if engine.name == "postgres":
        # It would stop at an input called score. OFFSET keeps it from summing for each output.
        beside = exp.Lateral(this=scoring.offset(0).subquery(), alias=_alias(_SCORED))
        query = exp.select(score, _star(_APPLICANT)).from_(source).join(beside, join_type="cross")
        results = inputs
    else:
        inner = scoring.select(_star(_APPLICANT)).from_(source)
        query = exp.select(_star(_SCORED)).from_(inner.subquery(_SCORED))
    derived = {"pd": _pd(card, engine, score)} | _policy(policy, engine, results, score)
    for mark in ways[-1].marks:
        derived[mark] = _by_route(ways, results, [_constant(w.marks[mark], engine) for w in ways])
    named = [exp.alias_(value, engine.identifier(prefix + n)) for n, value in derived.items()]
    query.set("expressions", [*named, *query.expressions])
    return query.sql(dialect=engine.name, pretty=True) + "\n"


def _total(card: Card | None, inputs: Conditions) -> exp.Expr:
    if card is None:
        return exp.null()
    points = map(inputs.points, card.characteristics)
    return reduce(lambda a, b: exp.Add(this=a, expression=b), points)


def _by_route(ways: list[Route], inputs: Conditions, results: list[exp.Expr]) -> exp.Expr:
    tests = (inputs.truth(way.when) for way in ways if way.when)
    return case(zip(tests, results, strict=False), results[-1])


def _constant(value: str | float | None, engine: Dialect) -> exp.Expr:
    if value is None:
        return exp.null()
    return engine.text(value) if isinstance(value, str) else engine.number(value)


def _refuse_clashes(engine: Dialect, names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(engine.folded(name), name)) != name:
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
    policy: Policy, engine: Dialect, inputs: Conditions, score: exp.Expr
) -> dict[str, exp.Expr]:
    rest = policy_steps(policy, policy.cutoffs[-1] if policy.cutoffs else None)
    segments = [(inputs.truth(c.when), policy_steps(policy, c)) for c in policy.cutoffs if c.when]
    outputs = {}
    for name, usual in rest.items():
        differ = any(steps[name] != usual for _, steps in segments)
        own = [(test, _stepped(steps[name], engine, score)) for test, steps in segments if differ]
        outputs[name] = case(own, _stepped(usual, engine, score))
    if policy.rules:
        hits = [inputs.truth(rule.when) for rule in policy.rules]
        for name, value in ({"decision": DECLINE} | dict.fromkeys(policy.terms)).items():
            declined = [(exp.or_(*hits), _constant(value, engine))]
            outputs[name] = case(declined, outputs.get(name, exp.null()))
        names = (engine.text(rule.name) for rule in policy.rules)
        outputs["rule"] = case(zip(hits, names, strict=True), exp.null())
    return outputs


def _stepped(steps: Steps, engine: Dialect, score: exp.Expr) -> exp.Expr:
    below = [
        (score < exp.convert(end), _constant(value, engine))
        for (_, value), (end, _) in pairwise(steps)
    ]
    # A row that has no score must not fall through to the best grade.
    return case([(score.is_(exp.null()), exp.null()), *below], _constant(steps[-1][1], engine))
