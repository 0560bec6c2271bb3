import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.errors import InputError
from scorewright.report.development.sample import sample_warnings
from scorewright.tasks.sample.split import ENOUGH_BADS, describe_sample
from support.results import stored_again
from support.sample import Steps, month, monthly_rows

ROLES = {"id": "id", "customer": "customer", "date": "on"}


def applications(rows=2000, months=10, customers=None, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "customer": np.arange(rows) if customers is None else rng.integers(0, customers, rows),
            "on": [month(n * months // rows) for n in range(rows)],
            "y": (rng.random(rows) < 0.3).astype(int),
        }
    )


def split(tmp_path, frame, kind="application", roles=ROLES, **options):
    steps = Steps(tmp_path)
    labelled = steps.from_outcomes(frame, {"column": "y"}, roles=roles)
    return steps.split(labelled, kind, **options).read()


def test_the_split_is_stratified_exactly(tmp_path):
    sample = split(tmp_path, {"y": [1] * 100 + [0] * 900}, roles={})
    sizes = sample.group_by("split").agg(pl.len(), pl.col("label").sum()).sort("split")
    assert sizes.rows() == [("development", 600, 60), ("validation", 400, 40)]


@pytest.mark.parametrize(
    ("options", "months"),
    [({}, [8, 9]), ({"oot_share": 0.21}, [7, 8, 9]), ({"oot_months": 1}, [9])],
)
def test_out_of_time_is_the_latest_whole_months(tmp_path, options, months):
    sample = split(tmp_path, applications(), **options)
    late = pl.col("month").is_in([month(number) for number in months])
    assert sample.select((late == (pl.col("split") == "oot")).all()).item()


def test_one_month_or_zero_months_gives_no_out_of_time(tmp_path):
    assert "oot" not in split(tmp_path, applications(months=1))["split"]
    assert "oot" not in split(tmp_path, applications(), oot_months=0)["split"]
    with pytest.raises(InputError, match="leaves no month to develop on"):
        split(tmp_path, applications(), oot_months=10)


def test_a_returning_customer_leaves_out_of_time_and_keeps_the_earlier_row(tmp_path):
    frame = applications().with_columns(pl.col("customer").replace({1999: 0}))
    sample = split(tmp_path, frame)
    assert sample["split"][0] in ("development", "validation")
    assert sample.select("split", "exclusion").row(-1) == (None, "customer in an earlier sample")


def test_repeated_snapshots_deal_customers_before_cutting_by_time(tmp_path):
    sample = split(tmp_path, applications(6000, customers=300), "behaviour")
    oot = sample.filter(split="oot")
    assert oot["month"].min() == month(8)
    assert oot.height == pytest.approx(6000 * 0.2 * 0.2, rel=0.2)
    assert sample.filter(pl.col("split") != "oot")["month"].max() == month(7)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.sampled_from(["application", "behaviour"]), st.integers(100, 600), st.integers(0, 99))
def test_no_customer_straddles_and_row_order_plays_no_part(tmp_path_factory, kind, customers, seed):
    frame = applications(600, customers=customers, seed=seed).with_columns(
        pl.when(pl.col("id") % 5 > 0).then("y").alias("y")
    )
    sample = split(tmp_path_factory.mktemp("split"), frame, kind, seed=seed)
    homes = sample.group_by("customer").agg(pl.col("period_split").drop_nulls().n_unique())
    assert homes["period_split"].max() == 1
    assert (sample["split"].is_null() == sample["exclusion"].is_not_null()).all()
    shuffled = frame.sample(fraction=1, shuffle=True, seed=1)
    again = split(tmp_path_factory.mktemp("split"), shuffled, kind, seed=seed)
    assert again.drop("source_row").equals(sample.drop("source_row"))


def test_leading_zeros_do_not_change_the_deal(tmp_path):
    plain = applications(customers=900)
    padded = plain.with_columns(pl.col("id", "customer").cast(pl.String).str.zfill(8))
    assert split(tmp_path, padded)["split"].equals(split(tmp_path, plain)["split"])


def test_the_seed_changes_the_deal(tmp_path):
    first, second = (split(tmp_path, applications(), seed=seed)["split"] for seed in (0, 1))
    assert 0.3 < (first != second).mean() < 0.5


def unresolved(share_of_month):
    frame = applications(5000)
    share = np.array([share_of_month(when.month - 1) for when in frame["on"]])
    running = pl.Series(np.random.default_rng(1).random(frame.height) < share)
    return frame.with_columns(pl.when(~running).then("y").alias("y"))


def test_a_climbing_share_of_unresolved_loans_stops_the_run(tmp_path):
    with pytest.raises(InputError, match=r"From 2020-08 on, \d+% of loans have no outcome"):
        split(tmp_path, unresolved(lambda number: max(0, number - 6) * 0.25))


@pytest.mark.parametrize("share_of_month", [lambda number: 0.4, lambda number: number > 7])
def test_a_steady_share_or_wholly_unlabelled_months_bias_nothing(tmp_path, share_of_month):
    assert "oot" in split(tmp_path, unresolved(share_of_month))["split"]


def test_no_mature_account_and_no_bads_are_named(tmp_path):
    steps = Steps(tmp_path)
    tables = {"id": ["a", "b"]}, monthly_rows({"a": [0, 0, 0], "b": [0, 0, 0]})
    with pytest.raises(InputError, match=r"No mature account.*immature 2"):
        steps.split(steps.from_performance(*tables, 3))
    with pytest.raises(InputError, match="holds no bads"):
        steps.split(steps.from_performance(*tables, 2))


def test_the_waterfall_adds_up_to_the_input(tmp_path):
    steps = Steps(tmp_path)
    frame = applications().with_columns(pl.when(pl.col("id") % 10 > 0).then("y").alias("y"))
    exclusions = {"early": "id < 100", "nobody": "id < 0"}
    sample = steps.split(steps.from_outcomes(frame, {"column": "y"}, exclusions=exclusions))
    counts = stored_again(describe_sample.work(tmp_path, sample, list(exclusions), {}))
    assert list(counts.exclusions.items()) == [("early", 100), ("nobody", 0), ("no outcome", 190)]
    assert sample.read()["split"].count() == 2000 - 290
    assert "under 1,500" in next(sample_warnings(counts, ENOUGH_BADS))
