from datetime import date

import polars as pl

from scorewright.core.values.groups import named_groups


def test_many_numbers_become_left_closed_bands_in_order():
    groups = named_groups(pl.Series([*range(100), None, float("nan")], strict=False))
    assert groups.gather([19, 20, 99, 100, 101]).to_list() == [
        "[-inf, 20)",
        "[20, 40)",
        "[80, inf)",
        "(missing)",
        "(missing)",
    ]
    assert groups.to_physical().is_sorted()


def test_few_numbers_keep_their_values_and_dates_become_years():
    assert named_groups(pl.Series([36, 6, 36, 6])).sort().to_list() == ["6", "6", "36", "36"]
    assert named_groups(pl.Series([date(2020, 1, 5), date(2020, 7, 1)])).to_list() == ["2020"] * 2


def test_no_group_is_named_after_one_applicant():
    groups = named_groups(pl.Series(["web", "web", "Ada Example", None]))
    assert groups.to_list() == ["web", "web", "(other)", "(missing)"]


def test_an_empty_column_is_all_missing():
    for dtype in (pl.Null, pl.String, pl.Float64, pl.Boolean):
        assert named_groups(pl.Series([None] * 3, dtype=dtype)).to_list() == ["(missing)"] * 3
