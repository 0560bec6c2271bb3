from datetime import date

import pytest

from scorewright.intake.date_range import month_shown


@pytest.mark.parametrize(
    ("path", "month"),
    [
        ("p/month=2024-03/part-0001.parquet", 3),
        ("p/year=2024/month=3/a.csv", 3),
        ("p/2024/11/a.csv", 11),
        ("loans_20241215.csv", 12),
        ("loans_2007_2011.csv.gz", None),
        ("2024-01_to_2024-06.csv", None),
    ],
)
def test_the_month_that_a_path_shows(path, month):
    assert month_shown(path) == (month and date(2024, month, 1))
