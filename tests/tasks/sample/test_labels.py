from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.errors import InputError
from support.sample import GAP, Steps, findings, month, monthly_rows, slow_finding

# Keeps the extract running from month 0 to month 11, whatever the account under test does.
ANCHOR = {"z": [0] * 12}


def label_one(tmp_path, path, window=5, start=0, flag=None, applications=None, **options):
    performance = monthly_rows({"a": path} | ANCHOR, {"a": start})
    if flag:
        is_last = (pl.col("id") == "a") & (pl.col("month") == month(start + len(path) - 1))
        performance = performance.with_columns(is_last.alias(flag))
    table = {"id": ["a", "z"]} | (applications or {})
    return findings(Steps(tmp_path).from_performance(table, performance, window, **options))[0]


@pytest.mark.parametrize(
    ("path", "ever", "at_end"),
    [
        ([0, 15, 45, 75, 0, 0], "bad", "good"),
        ([0, 15, 45, 0, 0, 0], "indeterminate", "good"),
        ([0, 0, 0, 15, 45, 61], "bad", "bad"),
        ([0, 0, 0, 0, 30, 60], "indeterminate", "indeterminate"),
        ([0, 0, 0, 0, 0, 30, 61], "good", "good"),
        ([61, 0, 0, 0, 0, 0], "bad", "good"),
        ([0, 0, 0], "good", "good"),
        ([0, 45, 0], "indeterminate", "good"),
        ([0, 15, 45], "ended past due", "ended past due"),
        ([0, 45, 75], "bad", "bad"),
        ([0, GAP, 0, 0, 0, 0], "gap in history", "good"),
        ([0, None, 0, 0, 0, 0], "gap in history", "good"),
        ([0, GAP, 75, 0, 0, 0], "bad", "good"),
        ([0, 0, 0, 0, 0, GAP, 0], "gap in history", "gap in history"),
        ([0, 0, 0, 0, 0, 0, GAP, 15], "good", "good"),
    ],
)
def test_worked_paths(tmp_path, path, ever, at_end):
    assert label_one(tmp_path, path, label={"bad_dpd": 61}) == ever
    assert label_one(tmp_path, path, label={"bad_dpd": 61, "measure": "at_end"}) == at_end


@pytest.mark.parametrize("measure", ["ever", "at_end"])
def test_flags_settle_an_account_that_stops_past_due(tmp_path, measure):
    label = {"measure": measure}
    assert label_one(tmp_path, [0, 15], flag="written_off", label=label) == "bad"
    assert label_one(tmp_path, [0, 15], flag="closed", label=label) == "good"
    assert label_one(tmp_path, [0, None], flag="closed", label=label) == "good"


@pytest.mark.parametrize("path", [[0, 120], [0, 0], [0] * 5])
def test_a_young_account_waits_even_if_bad_or_closed(tmp_path, path):
    assert label_one(tmp_path, path, start=7) == "immature"
    assert label_one(tmp_path, path, start=6) != "immature"


def test_an_application_with_no_rows_was_not_booked(tmp_path):
    steps = Steps(tmp_path)
    labelled = steps.from_performance({"id": ["a", "z"]}, monthly_rows(ANCHOR), 5)
    assert findings(labelled) == ["not booked", "good"]
    assert steps.book.accounts.read()["id"].to_list() == ["z"]
    assert labelled.read()["scorable"].to_list() == [True, True]


@pytest.mark.parametrize(("role", "when"), [("booked", -1), ("date", -2)])
def test_an_account_from_before_the_extract_is_truncated(tmp_path, role, when):
    applications = {"on": [month(when), month(0)]}
    assert (
        label_one(tmp_path, [0] * 8, applications=applications, roles={role: "on"}) == "truncated"
    )


def test_gaps_count_only_after_the_first_row_and_the_window_from_booking(tmp_path):
    options = {"applications": {"on": [month(0)] * 2}, "roles": {"booked": "on"}, "start": 2}
    assert label_one(tmp_path, [0, 0, 0, 0, 90], **options) == "good"
    assert label_one(tmp_path, [0, 0, 0, 90], **options) == "bad"


def test_as_of_hides_later_months_and_applications(tmp_path):
    applications = {"id": ["a", "b", "z"], "on": [month(0), month(7), month(0)]}
    performance = monthly_rows({"a": [0] * 7 + [15], "b": [0]} | ANCHOR, {"b": 7})
    options = {"roles": {"date": "on"}, "as_of": month(6)}
    steps = Steps(tmp_path)
    at_six = steps.from_performance(applications, performance, 6, **options)
    assert findings(at_six) == ["good", "after the as-of month", "good"]
    assert steps.book.account_months.read()["month"].max() == month(6)
    assert (
        findings(steps.from_performance(applications, performance, 7, **options))[0] == "immature"
    )


def test_observed_until_past_the_table_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"observed_until is 2022-01.*last month.*2020-12"):
        label_one(tmp_path, [0], monthly={"observed_until": date(2022, 1, 1)})


def test_rejects_take_no_label_and_stray_rows_are_counted(tmp_path):
    steps = Steps(tmp_path)
    labelled = steps.from_performance(
        {"id": ["a", "z"], "decision": [" DECLINED", "approved"]},
        monthly_rows({"a": [90, 90], "stranger": [0, 0, 0]} | ANCHOR),
        5,
        roles={"decision": "decision", "rejected": ["declined"]},
    )
    assert findings(labelled) == ["rejected", "good"]
    assert [warning[:36] for warning in steps.book.warnings] == [
        "3 performance rows belong to no appl",
        "2 performance rows belong to rejecte",
    ]


def test_a_numeric_key_joins_a_text_key(tmp_path):
    performance = monthly_rows({"1": [0, 90], "2": [0, 0], "x": [0, 0]})
    assert findings(Steps(tmp_path).from_performance({"id": [1, 2]}, performance, 1)) == [
        "bad",
        "good",
    ]


PATHS = st.lists(st.sampled_from([0, 0, 0, 15, 30, 31, 89, 90, None, GAP]), min_size=1, max_size=9)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(PATHS, st.integers(0, 3)), min_size=1, max_size=25), st.integers(1, 10))
def test_labels_equal_a_slow_obvious_version(tmp_path_factory, accounts, window):
    paths = {f"a{n:02}": [0, *path][:9] for n, (path, _) in enumerate(accounts)} | ANCHOR
    starts = {f"a{n:02}": start for n, (_, start) in enumerate(accounts)} | {"z": 0}
    performance = monthly_rows(paths, starts)
    steps = Steps(tmp_path_factory.mktemp("labels"))
    expected = [
        slow_finding(
            {row["month"]: row for row in performance.filter(id=account).to_dicts()},
            month(starts[account]),
            month(starts[account] + window),
            month(11),
        )
        for account in paths
    ]
    assert findings(steps.from_performance({"id": list(paths)}, performance, window)) == expected
