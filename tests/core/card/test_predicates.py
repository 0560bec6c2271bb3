import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from scorewright.core.card.predicate_sql import parse_predicate
from scorewright.core.card.predicates import Predicate, columns_read, in_words, matches
from scorewright.core.errors import InputError

ROWS = (
    pl.DataFrame({"x": [-1.0, 0.3, 2.0, None]})
    .join(pl.DataFrame({"t": ["web", "it's", "01", None]}), how="cross")
    .join(pl.DataFrame({"flag": [True, False, None]}), how="cross")
)
LEAVES = st.sampled_from(
    [
        *(f"x {sign} 0.3" for sign in ("=", "<>", "!=", "<", "<=", ">", ">=")),
        *(f"-1 {sign} x" for sign in ("=", "<", "<=", ">", ">=")),
        *(f"x {no} between -1 and 0.3" for no in ("", "not")),
        *(f"t {no} in ('it''s', '01')" for no in ("", "not")),
        *(f"{column} is {no} null" for column in ("x", "t") for no in ("", "not")),
        *("x in (2, -1)", "t = 'web'", "t <> 'web'", "flag", "flag = false", "flag in (true)"),
    ]
)
CONDITIONS = st.recursive(
    LEAVES,
    lambda parts: (
        st.builds("not ({})".format, parts)
        | st.builds("{} {} ({})".format, parts, st.sampled_from(["and", "or"]), parts)
    ),
    max_leaves=6,
)
DATABASE = duckdb.connect()
DATABASE.register("cases", ROWS.to_arrow())


@settings(derandomize=True, deadline=None, max_examples=150)
@given(CONDITIONS)
def test_a_stored_condition_matches_the_rows_that_duckdb_does(sql):
    shape = TypeAdapter(Predicate)
    stored = shape.validate_json(shape.dump_json(parse_predicate(sql)))
    expected = DATABASE.execute(f"select coalesce({sql}, false) from cases").fetchall()
    assert matches(stored, ROWS).to_list() == [row[0] for row in expected]


@pytest.mark.parametrize(
    "sql",
    [
        *("x > y", "x + 1 > 2", "lower(t) = 'a'", "t like 'a%'", "t > 'a'", "x = null", "true"),
        *("x in (select 1)", "x in (1, 'a')", "x in (1, null)", "x in ()", "a.x = 1", "", "x >"),
        *("x = 1; drop table t", "x = 1 or x = 'a'", "x < 1e999", "flag is true", "1 = 1"),
        *("x between symmetric 2 and 1", "x > date '2020-01-01'", "(" * 2000 + "x" + ")" * 2000),
    ],
    ids=lambda sql: sql[:30],
)
def test_the_rest_of_sql_is_refused(sql):
    with pytest.raises(InputError):
        parse_predicate(sql)


def test_the_constants_say_how_a_column_is_read():
    frame = pl.DataFrame({"^n$": ["10", "9", None], "c": [1.0, 2.0, float("nan")]})
    assert matches(parse_predicate('"^n$" > 9'), frame).to_list() == [True, False, False]
    assert matches(parse_predicate("c <> '1'"), frame).to_list() == [False, True, False]
    assert matches(parse_predicate("c > 1"), frame).to_list() == [False, True, False]
    assert matches(parse_predicate("c is null"), frame).to_list() == [False, False, True]
    with pytest.raises(InputError, match="true or false"):
        matches(parse_predicate("c"), frame)


def test_a_condition_names_its_columns_and_reads_as_words():
    predicate = parse_predicate("Age >= 21 and (t not in ('a', 'b') or z is not null)")
    assert columns_read(predicate) == {"Age": "number", "t": "category", "z": None}
    assert in_words(predicate) == 'Age is at least 21 and (t is none of "a", "b" or z is known)'
