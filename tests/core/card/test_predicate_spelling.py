import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.card.predicate_spelling import match_categories
from scorewright.core.card.predicate_sql import as_sql, parse_predicate
from scorewright.core.card.predicates import matches
from scorewright.core.errors import InputError
from scorewright.core.segments.routing import SegmentConditions
from support import cards

WORDS = ["Aa", "AA", "aa", "web", "WEB", "shop"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("c = 'WEB'", "c = 'web'"),
        ("not (c in ('Web ', 'app') or n > 1)", "not (c in ('web', 'app') or n > 1)"),
        ("c = 'Aa'", "c = 'Aa' and c not in ('AA')"),
        ("c <> 'Aa'", "c <> 'Aa' or c in ('AA')"),
        ("c in ('Aa', 'AA') and c is not null", "c in ('Aa', 'AA') and c is not null"),
    ],
)
def test_a_condition_takes_the_datas_spelling(written, meant):
    frame = pl.DataFrame({"c": ["web", "Aa", "AA", None], "n": 1})
    (found,) = match_categories(frame, [parse_predicate(written)])
    assert as_sql(found) == as_sql(parse_predicate(meant))


def test_a_user_must_name_every_spelling_that_the_data_keeps_apart():
    frame = pl.DataFrame({"c": ["c", "C", "Aa"]})
    with pytest.raises(InputError, match="A rule tests 'c' for text that it holds in several"):
        match_categories(frame, [parse_predicate("c in ('c', 'Aa')")], "A rule")
    clear = [parse_predicate("c = 'c' and c <> 'C'")]
    assert match_categories(frame, clear, "A rule") == clear


@settings(derandomize=True, deadline=None)
@given(
    data=st.lists(st.sampled_from(WORDS), min_size=1, unique=True),
    first=st.sampled_from(WORDS),
    second=st.sampled_from(WORDS),
    shape=st.sampled_from(["c = '{}'", "c <> '{}'", "c not in ('{}', '{}')", "c in ('{}', '{}')"]),
)
def test_scoring_finds_the_rows_that_development_found(data, first, second, shape):
    frame = pl.DataFrame({"c": [*data, None], "age": 30})
    (condition,) = match_categories(frame, [parse_predicate(shape.format(first, second))])
    card = cards.card_of(
        cards.numbers("age", [], [1]), segments=SegmentConditions.named({"in": condition})
    )
    assert (card.score(frame)["segment"] == "in").to_list() == matches(condition, frame).to_list()
