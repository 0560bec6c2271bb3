import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.features import build, history, series_rows, slow_aggregations

A = [6, 4, 4, 0, 9, 2, 3, 1, 5, 2, 8, 5]
B = [5, 8, None, 2, 8, 3, 4, 6, 4, 10, 5, 7]
WORKED = {
    "months_positive": (5, 5),
    "months_zero": (1, 0),
    "ever_positive": (1, 1),
    "mean": (4.166667, 5.2),
    "total": (25, 26),
    "total_before_latest": (22, 25),
    "maximum": (9, 8),
    "minimum": (0, 2),
    "months_since_positive": (1, 1),
    "months_since_zero": (4, 7),
    "latest_over_mean": (1.44, 0.961538),
    "latest_over_min": (None, 2.5),
    "max_rise": (7, 5),
    "max_fall": (9, 6),
    "std_dev": (2.852874, 2.481935),
    "coef_variation": (0.68469, 0.477295),
    "latest_minus_mean": (1.833333, -0.2),
    "latest_minus_min": (6, 3),
    "latest_minus_max": (-3, -3),
    "latest_rel_max": (-0.333333, -0.375),
    "value_range": (9, 6),
    "count_rises": (3, 1),
    "count_falls": (1, 2),
    "count_flat": (1, 0),
    "always_rising": (0, None),
    "always_falling": (0, None),
    "trimmed_mean": (4, 5.333333),
    "latest_over_max": (0.666667, 0.625),
    "latest_rel_mean": (0.44, -0.038462),
    "latest_rel_min": (None, 1.5),
    "months_since_max": (5, 2),
    "mean_over_prior": (1.041667, 0.866667),
    "mean_minus_prior": (0.166667, -0.8),
    "max_over_prior": (1.125, 0.8),
    "min_over_prior": (0, 0.5),
}


def aggregated(folder, series, windows):
    rows = series_rows(*series).filter(pl.col("x").is_not_null() | (pl.col("who") % 2 == 0))
    return build(folder, {"who": range(len(series))}, rows, history(windows=windows))[0]


def test_the_worked_series(tmp_path):
    table = aggregated(tmp_path, [A, B], [6])
    assert table.width == len(WORKED) == 35
    for name, expected in WORKED.items():
        assert table[f"h_x_{name}_6m"].to_list() == pytest.approx(expected, abs=1e-6), name


def test_the_worked_short_series(tmp_path):
    worked = {
        (5, 3, 2): {"always_rising": 1, "always_falling": 0, "max_rise": 2, "max_fall": -1},
        (2, 3, 5): {"always_falling": 1},
        (5, 3, 0): {"always_rising": 0},
        (5, 5, 2): {"always_rising": 0},
        (0, 0, 0): {
            "months_since_positive": 4,
            "months_since_max": 1,
            "std_dev": 0,
            "coef_variation": None,
        },
        (None, 3, 2): {"total": 5, "months_since_positive": 2, "latest_minus_mean": None},
        (None, None, None): dict.fromkeys(WORKED),
        (0.1, 0.1, 0.1): {"std_dev": 0, "latest_minus_mean": 0},
    }
    table = aggregated(tmp_path, list(worked), [3])
    for row, expected in zip(table.to_dicts(), worked.values(), strict=True):
        assert {name: row[f"h_x_{name}_3m"] for name in expected} == expected


@settings(derandomize=True, deadline=None, max_examples=10)
@given(
    st.lists(
        st.lists(st.sampled_from([None, 0, 0, 1, 2, 2.5, 7, -3]), max_size=15),
        min_size=25,
        max_size=40,
    ),
    st.integers(2, 7),
)
def test_all_agree_with_the_slow_version(tmp_path_factory, series, window):
    table = aggregated(tmp_path_factory.mktemp("features"), series, [1, window])
    for row, values in zip(table.to_dicts(), series, strict=True):
        slow = {
            f"h_x_{name}_{p}m": v
            for p in (1, window)
            for name, v in slow_aggregations(values, p).items()
        }
        assert row == pytest.approx(slow)
