import pytest

from scorewright.sql import user_text


@pytest.mark.parametrize(
    ("sql", "found"),
    [
        ("A = -9", True),
        ("-9.0 <> (a)", True),
        ("a not in (1, -9)", True),
        ("a in [1, -9]", True),
        ("a = +99", True),
        ("a is distinct from 'No file'", True),
        ("case a when -9 then 0 else a end", True),
        ("a > -9", False),
        ("a + 1 = -9", False),
        ("a = 1 or b = -9", False),
        ("contains(a, 'No file')", False),
    ],
)
def test_an_expression_tests_for_a_code_only_by_equality(sql, found):
    assert user_text.tests_for(sql, "a", [-9.0, 99.0, "no file"]) == found


def test_columns_are_found_in_expressions_and_queries_but_not_in_broken_text():
    texts = ["Age < 18 -- or income", "select max(h.dpd) as worst from h;", "limit = 'open"]
    assert user_text.columns_named(texts) == {"age", "dpd"}
