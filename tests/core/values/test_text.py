import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.values.categories import MISSING_CATEGORIES, Categories
from scorewright.core.values.text import category_key, category_keys, code_key, id_keys, trimmed

LETTERS = st.text(st.sampled_from("aAnN/.1 \t\xa0ßSİıiΣςé\u0301\u212a\u3000"), max_size=4)  # noqa: RUF001


@settings(derandomize=True, deadline=None)
@given(st.lists(LETTERS, max_size=8))
def test_a_column_has_the_keys_of_its_values(values):
    assert category_keys(pl.Series(values, dtype=pl.String)).to_list() == [
        *map(category_key, values)
    ]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(LETTERS, max_size=5), st.data())
def test_no_text_has_two_meanings(held, data):
    text = data.draw(st.sampled_from(held) | LETTERS if held else LETTERS)
    lookups = Categories(held, MISSING_CATEGORIES).lookups
    forms = text, trimmed(text), category_key(text)
    assert len({each[form] for each, form in zip(lookups, forms, strict=True) if form in each}) <= 1


@pytest.mark.parametrize(
    ("held", "text", "read"),
    [
        (["Straße"], "STRASSE", "Straße"),
        (["Zürich"], "ZU\u0308RICH", "Zürich"),
        (["NA"], "na", "NA"),
        (["own"], "na", None),
        (["."], " ", None),
        (["."], ". ", "."),
        (["Aa", "AA"], "aa", "aa"),
    ],
)
def test_worked_readings(held, text, read):
    assert Categories(held, MISSING_CATEGORIES).read(text) == read


def test_codes_and_ids():
    assert {code_key(each) for each in (1, "1.0", True, " TRUE ")} == {"1"}
    assert code_key("Charged  off") == code_key("charged Off ") != code_key("charged")
    ids = pl.DataFrame({"id": ["007", "7.0", " A1", "a01"]}).select(id_keys(pl.col("id")))
    assert ids["id"].to_list() == ["7", "7", "a1", "a01"]
