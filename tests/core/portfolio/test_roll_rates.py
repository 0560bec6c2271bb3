import numpy as np
import pytest

from scorewright.core.portfolio.roll_rates import choose_threshold

WORKED = {1: (700, 150, 150), 2: (90, 30, 80), 3: (20, 10, 70), 4: (4, 6, 70)}


def threshold(better_same_worse, scale=1.0):
    rolls = np.zeros((8, 8))
    for bucket, counts in better_same_worse.items():
        rolls[bucket, bucket - 1 : bucket + 2] = counts
    return choose_threshold(rolls * scale, 6, 0.7)


def test_the_worked_counts_pick_m3():
    found = threshold(WORKED)
    assert found.stays_or_worsens == (None, 0.3, 0.55, 0.8, 0.95, None, None, None)
    assert (found.bucket, found.bad_dpd) == (3, 61)
    assert "80.0% of accounts in M3" in found.reason
    assert "55.0% of M2" in found.reason


def test_every_higher_bucket_must_qualify_too():
    assert threshold({**WORKED, 1: (1, 5, 4)}).bad_dpd == 61


@pytest.mark.parametrize("scale", [1, 0.1, 1 / 3])
def test_exactly_the_share_qualifies_in_any_unit_of_weight(scale):
    assert threshold({1: (9, 1, 0), 2: (3, 3, 4)}, scale).bad_dpd == 31


@pytest.mark.parametrize("counts", [{}, {**WORKED, 5: (9, 1, 0)}])
def test_without_a_qualifying_bucket_it_says_so_and_takes_over_ninety_days(counts):
    found = threshold(counts)
    assert (found.bucket, found.bad_dpd) == (None, 91)
    assert "falls back" in found.reason
