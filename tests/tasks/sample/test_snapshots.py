import polars as pl
import pytest

from support.sample import GAP, Steps, month, monthly_rows

ANCHOR = {"z": [0] * 12}


def snapshots_of(tmp_path, path, window, kind, **options):
    """Each of the account's snapshots as (month number, finding)."""
    labelled = Steps(tmp_path).from_performance(
        {"id": ["a", "z"]}, monthly_rows({"a": path} | ANCHOR), window, kind=kind, **options
    )
    rows = labelled.read().filter(id="a").select("month", pl.coalesce("outcome", "exclusion"))
    return [(when and when.month - 1, finding) for when, finding in rows.iter_rows()]


def test_a_behaviour_window_starts_after_its_snapshot(tmp_path):
    path = [0, 0, 0, 0, 30, 60, 90, 0, 0, 0, 0, 0]
    found = snapshots_of(tmp_path, path, 2, "behaviour", snapshots={"every": 1, "min_mob": 2})
    assert found == [
        (2, "good"),
        (3, "indeterminate"),
        (4, "bad"),
        (7, "good"),
        (8, "good"),
        (9, "good"),
        (10, "immature"),
        (11, "immature"),
    ]


def test_default_snapshots_are_quarter_ends_from_mob_six(tmp_path):
    assert snapshots_of(tmp_path, [0] * 12, 3, "behaviour") == [(8, "good"), (11, "immature")]


def test_a_snapshot_is_observed_on_the_first_day_after_its_month(tmp_path):
    labelled = Steps(tmp_path).from_performance(
        {"id": ["z"]}, monthly_rows(ANCHOR), 3, kind="behaviour"
    )
    assert labelled.read(["month", "observed_on"]).row(0) == (month(8), month(9))


def test_an_account_with_no_snapshot_is_still_counted(tmp_path):
    assert snapshots_of(tmp_path, [0, 0], 3, "behaviour") == [(None, "never eligible")]


@pytest.mark.parametrize(
    ("after", "cure", "roll"),
    [
        ([0, 0], "good", "good"),
        ([45, 0], "good", "bad"),
        ([20, 20, 0], "bad", "good"),
        ([45, 75], "bad", "bad"),
        ([20], "ended past due", "ended past due"),
        ([GAP, 20], "gap in history", "gap in history"),
        ([GAP, 0], "good", "gap in history"),
    ],
)
def test_a_collection_case_is_labelled_by_cure_or_roll(tmp_path, after, cure, roll):
    path = [0, 15, *after]
    assert snapshots_of(tmp_path, path, 2, "collection") == [(1, cure)]
    assert snapshots_of(tmp_path, path, 2, "collection", label={"collection": "roll"}) == [
        (1, roll)
    ]


def test_only_entering_the_bucket_from_a_better_one_is_a_case(tmp_path):
    path = [0, 15, 45, 75, 45, 15, 61, 0, GAP, 45, 0, 0]
    found = snapshots_of(tmp_path, path, 1, "collection", snapshots={"bucket": 2})
    assert found == [(2, "bad"), (6, "good")]
