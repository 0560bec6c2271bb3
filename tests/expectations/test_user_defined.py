from datetime import date

import polars as pl
import pytest
import sqlalchemy as sa

from scorewright.core.errors import InputError
from scorewright.expectations.user_defined import TYPES
from scorewright.settings.contracts import Expectation
from scorewright.settings.label import Label
from scorewright.settings.tables import Applications
from scorewright.tasks.inputs.contracts import check_inputs
from support.contracts import breach, month, run, typed

TABLE = pl.DataFrame(
    {
        "n": [1, 2, 2, 7],
        "m": [1.0, 2.0, 2.0, 3.0],
        "t": ["ab1", "ab2", "ab2", "x%:y'"],
        "gap": [None, None, None, 1],
        "flag": [True, False, False, False],
        "code": ["01", "02", "02", "10"],
        "tag": ["a_1", "ab1", "a%1", "a\\1"],
        "day": [month(n) for n in range(4)],
    }
)
N, T, PAIR = {"column": "n"}, {"column": "t"}, {"column_A": "n", "column_B": "m"}
MOSTLY = {"mostly": 0.5}


def span(low, high):
    return {"min_value": low, "max_value": high}


# For each type: arguments that fail, a change that makes them pass, and the rows at fault.
CASES = {
    "column_distinct_values_to_be_in_set": (N | {"value_set": [1]}, {"value_set": [1, 2, 7]}, None),
    "column_distinct_values_to_contain_set": (N | {"value_set": [3]}, {"value_set": [7]}, None),
    "column_distinct_values_to_equal_set": (N | {"value_set": [1]}, {"value_set": [1, 2, 7]}, None),
    "column_max_to_be_between": (N | span(0, 6), span(7, 7), None),
    "column_mean_to_be_between": (N | span(0, 2), span(3, 3), None),
    "column_median_to_be_between": (N | span(3, 4), span(2, 2), None),
    "column_min_to_be_between": (N | span(2, 3), span(1, 1), None),
    "column_most_common_value_to_be_in_set": (N | {"value_set": [1]}, {"value_set": [2]}, None),
    "column_pair_values_a_to_be_greater_than_b": (PAIR, {"or_equal": True}, [0, 1, 2]),
    "column_pair_values_to_be_equal": (PAIR, MOSTLY, [3]),
    "column_proportion_of_non_null_values_to_be_between": ({"column": "gap"} | span(1, 1), N, None),
    "column_proportion_of_unique_values_to_be_between": (N | span(1, 1), span(0.75, 0.75), None),
    "column_stdev_to_be_between": (N | span(0, 2), span(2.7, 2.71), None),
    "column_sum_to_be_between": (N | span(0, 11), span(12, 12), None),
    "column_unique_value_count_to_be_between": (N | span(4, 4), span(3, 3), None),
    "column_value_lengths_to_be_between": (T | span(0, 3), span(3, 5), [3]),
    "column_value_lengths_to_equal": (T | {"value": 3}, MOSTLY, [3]),
    "column_values_to_be_between": ({"column": "day", "max_value": date(2020, 3, 1)}, MOSTLY, [3]),
    "column_values_to_be_in_set": (T | {"value_set": ["ab2", "x%:y'"]}, MOSTLY, [0]),
    "column_values_to_be_null": ({"column": "gap"}, MOSTLY, [3]),
    "column_values_to_be_unique": (N, MOSTLY, [1, 2]),
    "column_values_to_match_like_pattern": (T | {"like_pattern": "ab%"}, MOSTLY, [3]),
    "column_values_to_match_regex": (T | {"regex": r"b\d"}, {"regex": "[bx]"}, [3]),
    "column_values_to_match_regex_list": (T | {"regex_list": ["1", "2"]}, MOSTLY, [3]),
    "column_values_to_not_be_in_set": (N | {"value_set": [2]}, {"value_set": [3]}, [1, 2]),
    "column_values_to_not_be_null": ({"column": "gap"}, N, [0, 1, 2]),
    "column_values_to_not_match_like_pattern": (T | {"like_pattern": "%1"}, MOSTLY, [0]),
    "column_values_to_not_match_regex": (T | {"regex": "%"}, {"regex": "^b"}, [3]),
    "column_values_to_not_match_regex_list": (T | {"regex_list": ["1", "y"]}, MOSTLY, [0, 3]),
    "compound_columns_to_be_unique": (
        {"column_list": ["n", "t"]},
        {"column_list": ["n", "day"]},
        [1, 2],
    ),
    "multicolumn_sum_to_equal": ({"column_list": ["n", "m"], "sum_total": 4}, MOSTLY, [0, 3]),
    "table_row_count_to_be_between": (span(5, 9), span(4, 4), None),
    "table_row_count_to_equal": ({"value": 5}, {"value": 4}, None),
}


@pytest.fixture
def check(tmp_path):
    applications = typed(tmp_path, TABLE), Applications(path="a.csv")
    return lambda *own: run(
        check_inputs, tmp_path, applications, Label(), expectations=[Expectation(**o) for o in own]
    )


def test_every_offered_type_has_a_case():
    assert {f"expect_{name}" for name in CASES} | {"expect_column_to_exist"} == set(TYPES)


@pytest.mark.parametrize("name", CASES)
def test_each_type_both_fails_and_passes(check, name):
    failing, mend, at_fault = CASES[name]
    assert check({"type": f"expect_{name}", "arguments": failing | mend}).passed
    message, files = breach(check, {"type": f"expect_{name}", "arguments": failing})
    assert "could not be checked" not in message
    assert [sorted(rows["__row"]) for rows in files] == ([at_fault] if at_fault else [])


def test_a_column_is_converted_to_what_the_expectation_measures(check):
    # Each column, arguments that fail, and a change that makes them pass.
    cases = [
        ("mean_to_be_between", "flag", span(0.3, 1), span(0.25, 0.25)),
        ("stdev_to_be_between", "flag", span(0, 0.4), span(0.5, 0.5)),
        ("values_to_be_between", "flag", span(0, 0), span(0, 1)),
        ("value_lengths_to_equal", "n", {"value": 2}, {"value": 1}),
        ("value_lengths_to_equal", "m", {"value": 3}, {"value": 1}),
        ("values_to_match_like_pattern", "day", {"like_pattern": "%02"}, {"like_pattern": "%01"}),
        ("median_to_be_between", "day", span(month(0), month(1)), span("2020-02-15", month(2))),
        ("max_to_be_between", "code", span(0, 9), span(10, 10)),
        ("values_to_be_in_set", "m", {"value_set": [1, "x"]}, {"value_set": [1, 2.0, "3", "x"]}),
        ("values_to_not_be_in_set", "code", {"value_set": [10]}, {"value_set": [2]}),
    ]
    rules = [(f"expect_column_{k}", {"column": c} | fails, mend) for k, c, fails, mend in cases]
    assert check(*({"type": kind, "arguments": fails | mend} for kind, fails, mend in rules)).passed
    message, files = breach(check, *({"type": kind, "arguments": a} for kind, a, _ in rules))
    assert message.count("\n- ") == len(cases)
    assert "could not be checked" not in message
    assert files[0]["flag"].to_list() == [True]


@pytest.mark.parametrize(
    ("kind", "pattern", "at_fault"),
    [
        ("not_match", r"a\_1", [0]),
        ("not_match", r"a\%1", [2]),
        ("not_match", r"a\\1", [3]),
        ("match", r"a\_1", [1, 2, 3]),
    ],
)
def test_a_backslash_escapes_in_a_like_pattern(check, kind, pattern, at_fault):
    arguments = {"column": "tag", "like_pattern": pattern}
    own = {"type": f"expect_column_values_to_{kind}_like_pattern", "arguments": arguments}
    assert sorted(breach(check, own)[1][0]["__row"]) == at_fault


def test_a_condition_must_be_true_and_not_merely_unknown(check):
    assert check({"condition": "t <> '{x} :y' -- a comment"}).passed
    message, (rows,) = breach(check, {"name": "gap is set", "condition": "gap = 1"})
    assert '"gap is set" is broken by 3 rows' in message
    assert rows["__row"].to_list() == [0, 1, 2]


def test_a_rule_that_raises_is_told_apart_and_quotes_no_value(check, caplog, capfd):
    raises = {"type": "expect_column_mean_to_be_between", "arguments": T | span(0, 1)}
    holds = {"type": "expect_column_values_to_not_be_null", "arguments": N}
    message, files = breach(check, raises, holds, {"condition": "t::int > 0"}, {"condition": "zz"})
    assert message.count("could not be checked") == message.count("\n- ") == 3
    assert '"zz" not found' in message
    assert "ab1" not in message + caplog.text + "".join(capfd.readouterr())
    assert not files


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"type": "expect_column_values_to_be_uniqe"}, "mean 'expect_column_values_to_be_unique'"),
        ({"type": "expect_column_values_to_be_of_type"}, "not a type that runs on DuckDB"),
        ({"type": "expect_column_to_exist", "arguments": {"colum": "n"}}, "mean 'column'"),
        ({"type": "expect_column_to_exist"}, "column: field required"),
        ({"type": "expect_column_to_exist", "arguments": {"column": "days"}}, "mean 'day'"),
        ({"type": "expect_column_values_to_be_between", "arguments": N}, "min_value"),
        (
            {
                "type": "expect_column_sum_to_be_between",
                "arguments": {"column": "day"} | span(0, 1),
            },
            "column 'day' holds Date",
        ),
        ({"table": "application", "condition": "true"}, "mean 'applications'"),
    ],
)
def test_mistakes_in_the_settings(check, own, cause):
    with pytest.raises(InputError, match=cause):
        check(own)


def test_other_engines_keep_their_own_dialect(check):
    check()
    assert sa.make_url("duckdb://").get_dialect().__module__ == "duckdb_engine"
