from collections import Counter
from math import ceil

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.report.portfolio.rolls import rolls_section
from scorewright.settings.portfolio import Portfolio
from scorewright.tasks.portfolio.measures import analyse_rolls
from support.books import CLOSED, GAP, WRITTEN_OFF, Loan, month, write_book
from support.results import stored_again

END = 6


def rolls(folder, loans, end, months):
    book = write_book(folder, loans)
    return analyse_rolls.work(folder, *book, month(end), Portfolio(roll_months=months))


def cells(found, months, column="accounts"):
    held = found.tables["roll_rates"].read().filter(pl.col("accounts") > 0, months=months)
    return {(start, end): n for start, end, n in held["from_bucket", "to_bucket", column].rows()}


def test_the_worked_counts_pick_m3_and_show_why(tmp_path):
    counts = {1: (700, 150, 150), 2: (90, 30, 80), 3: (20, 10, 70), 4: (4, 6, 70)}
    loans = [
        Loan([30 * bucket, *[0] * 5, 30 * (bucket + move)], weight=weight)
        for bucket, weights in counts.items()
        for move, weight in enumerate(weights, -1)
    ]
    found = rolls(tmp_path, loans, END, 6)
    assert found.results.threshold.bad_dpd == 61
    section = rolls_section(stored_again(found.results), Portfolio(roll_months=6))
    (evidence,) = (block for block in section.blocks if block.kind == "table")
    assert [row[-2:] for row in evidence.rows[:4]] == [
        ("30.0%", ""),
        ("55.0%", ""),
        ("80.0%", "bad"),
        ("95.0%", "bad"),
    ]


def test_bucket_edges(tmp_path):
    edges = {0: 0, 1: 1, 30: 1, 31: 2, 60: 2, 61: 3, 90: 3, 91: 4, 180: 6, 181: 7, 999: 7}
    found = rolls(tmp_path, [Loan([0, dpd]) for dpd in edges], 1, 1)
    assert cells(found, 1) == {(0, bucket): n for bucket, n in Counter(edges.values()).items()}


def test_rates_leave_out_the_unknown_and_an_empty_row_is_null(tmp_path):
    ends = {100: 0, 300: 40, 5000: None}
    loans = [Loan([10, dpd], amounts={"balance": [owed, 1]}) for owed, dpd in ends.items()]
    found = rolls(tmp_path, loans, 1, 1)
    assert cells(found, 1, "rate") == {(1, 0): 0.5, (1, 2): 0.5, (1, None): None}
    assert cells(found, 1, "balance_rate") == {(1, 0): 0.25, (1, 2): 0.75, (1, None): None}
    assert found.tables["roll_rates"].read().filter(from_bucket=0)["rate"].is_null().all()


def test_a_book_younger_than_the_horizon_falls_back(tmp_path):
    found = rolls(tmp_path, [Loan([0, 30])], 1, 6)
    assert (found.results.threshold.bad_dpd, cells(found, 6)) == (91, {})


def slow_bucket(path, mob):
    if WRITTEN_OFF in path[: mob + 1]:
        return 7
    state = path[min(mob, len(path) - 1)]
    if state == CLOSED:
        return 0
    if state in (None, GAP) or (mob >= len(path) and 0 < state < 90):
        return None
    return min(7, ceil(state / 30))


@st.composite
def loans(draw):
    booked = draw(st.integers(0, 3))
    states = [0, 0, 15, 45, 95, 200, None, WRITTEN_OFF]
    middle = draw(st.lists(st.sampled_from([*states, GAP]), max_size=END - booked))
    last = draw(st.sampled_from([*states, CLOSED]))
    return Loan([*middle, last], booked, draw(st.sampled_from([0.5, 1.0, 3.0])))


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(loans(), min_size=10, max_size=30), st.integers(2, 4))
def test_rolls_equal_a_slow_obvious_version(tmp_path_factory, book, horizon):
    found = rolls(tmp_path_factory.mktemp("rolls"), book, END, horizon)
    for months in (1, horizon):
        expected = Counter()
        for loan in book:
            for mob, state in enumerate(loan.path):
                is_open = isinstance(state, int) and WRITTEN_OFF not in loan.path[:mob]
                if is_open and loan.booked + mob + months <= END:
                    move = slow_bucket(loan.path, mob), slow_bucket(loan.path, mob + months)
                    expected[move] += loan.weight
        assert cells(found, months) == pytest.approx(expected)
