from datetime import date
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorewright.core.card.card import Variant
from scorewright.core.monitoring.baseline import build_baseline
from scorewright.core.monitoring.distribution import BinDistribution
from scorewright.core.monitoring.feed_health import batch_alerts, month_faults
from scorewright.core.monitoring.thinning import MOST_ROWS, RowSample
from scorewright.core.monitoring.units import unit_factor
from scorewright.core.segments.outages import SourceInputs
from scorewright.export.probes import probe_cases
from scorewright.tasks.monitoring.cohorts import bin_columns
from support.feeds import applicants, fitted_card

CARD, BATCH = fitted_card(), applicants(6_000, seed=1)
SCORE = CARD.scores(BATCH)["score"]
ROW = pl.int_range(pl.len())
DEBT = pl.col("debt")
BROKEN = [
    ("debt", pl.lit(0.0), "stuck"),
    ("debt", pl.lit(0.35), "stuck"),
    ("age", pl.lit(40), "stuck"),
    ("arrears", pl.lit(0), "stuck"),
    ("debt", pl.when(ROW % 25 == 0).then(DEBT).otherwise(0), "stuck"),
    ("debt", pl.lit(None, pl.Float64), "missing"),
    ("utilisation", pl.lit(None, pl.Float64), "missing"),
    ("home", pl.lit(None, pl.String), "missing"),
    ("home", pl.col("home").str.head(2), "categories that the card does not hold"),
    ("debt", DEBT * 100, "100 times too large"),
    ("debt", DEBT / 100, "100 times too small"),
    ("debt", -DEBT, "opposite sign"),
    ("debt", DEBT * 7, "other units"),
    ("age", pl.col("age") * 12, "12 times too large"),
    ("arrears", pl.col("arrears") * 30, "times too large"),
    ("utilisation", pl.col("utilisation") * 100, "100 times too large"),
]


def alerts(batch, card=CARD):
    sample = RowSample()
    sample.add(batch.select(list(card.inputs)))
    return batch_alerts(card, sample)


def faults(batch, card=CARD):
    return {a.subject: a.message for a in alerts(batch, card) if a.calls_for == "fix"}


@pytest.mark.parametrize("rows", [200, 6_000])
@pytest.mark.parametrize(("name", "change", "words"), BROKEN)
def test_a_broken_characteristic_alone_is_named(name, change, words, rows):
    found = faults(BATCH.head(rows).with_columns(change.alias(name)))
    assert list(found) == [name]
    assert words in found[name]


@pytest.mark.parametrize(("name", "change", "words"), BROKEN)
def test_a_small_batch_is_only_warned_of(name, change, words):
    found = alerts(BATCH.head(50).with_columns(change.alias(name)))
    assert {alert.calls_for for alert in found} <= {"watch"}
    assert name == "arrears" or name in [alert.subject for alert in found]


@pytest.mark.parametrize("value", [pl.lit(0.0), pl.lit(None), DEBT * 100])
def test_a_file_that_breaks_part_way_is_told_where(value):
    outage = pl.when(ROW.is_between(4_000, 4_599)).then(value).otherwise(DEBT)
    assert "from row 4,001 to row 4,600" in faults(BATCH.with_columns(debt=outage))["debt"]


@pytest.mark.parametrize("rows", [1, 30, 60, 6_000])
@pytest.mark.parametrize(
    "picked",
    [
        pl.lit(True),
        pl.col("home") == "rent",
        pl.col("age") < 25,
        DEBT > 0.45,
        pl.col("utilisation").is_null() & (pl.col("age") < 30),
        SCORE.lt(SCORE.quantile(0.1)),
        SCORE.lt(SCORE.quantile(0.3)),
        SCORE.gt(SCORE.quantile(0.3)),
        SCORE.gt(SCORE.quantile(0.9)),
    ],
)
def test_an_honest_subset_is_no_fault(picked, rows):
    assert faults(BATCH.filter(picked).head(rows)) == {}


@pytest.mark.parametrize("names", [("utilisation", "arrears"), ("utilisation", "arrears", "debt")])
def test_several_empty_characteristics_are_an_outage_if_the_rest_are_as_usual(names):
    assert set(faults(BATCH.with_columns(**dict.fromkeys(names)))) == set(names)


def test_high_counts_are_not_taken_for_other_units():
    usual, cuts = BinDistribution(weights=(90, 8, 2), size=3_000), np.array([2.0, 3.0])
    counts = np.repeat([0.0, 1, 2, 3], [60, 30, 8, 2])
    assert unit_factor(counts * 100, cuts, usual, 1e-6) > 50
    assert unit_factor(np.repeat([0.0, 1, 3, 4], [5, 3, 8, 2]), cuts, usual, 1e-6) is None


def test_order_is_no_fault_and_nor_are_the_probes():
    assert [alerts(BATCH.sort(key)) for key in (SCORE, *CARD.names)] == [[]] * 7
    assert alerts(probe_cases(CARD)) == []


def test_a_lesser_shift_is_a_warning():
    (alert,) = alerts(BATCH.with_columns(DEBT * 1.2))
    assert (alert.subject, alert.check, alert.calls_for) == ("debt", "csi", "watch")


def test_the_counts_of_an_undersampled_card_are_read_by_weight():
    card = fitted_card(goods_kept=0.15)
    assert alerts(BATCH, card) == []
    assert list(faults(BATCH.with_columns(DEBT * 100), card)) == ["debt"]


def test_a_fallback_is_held_to_its_own_characteristics():
    bureau = SourceInputs(name="bureau", columns=("utilisation", "arrears"), blank_share=0.1)
    own = [each for each in CARD.characteristics if each.name not in bureau.columns]
    fallback = Variant(down=("bureau",), characteristics=own)
    card = CARD.model_copy(update={"sources": (bureau,), "variants": (fallback,)})
    blank = BATCH.with_columns(utilisation=None, arrears=None)
    down = card.given(down=["bureau"])
    assert alerts(blank, down) == []
    assert list(faults(blank.with_columns(debt=0), down)) == ["debt [without bureau]"]
    one = BATCH.with_columns(utilisation=None)
    assert (len(faults(one, card)), faults(one, card.given(up=["bureau"]))) == (1, {})


@pytest.mark.parametrize(
    ("name", "value"), [("debt", 0), ("debt", None), ("debt", DEBT * 100), ("arrears", 0)]
)
def test_a_month_that_breaks_on_the_tenth_is_told_the_day(name, value):
    placed = CARD.place(BATCH)
    rows = CARD.scores(BATCH).with_columns(
        *bin_columns(CARD, BATCH, placed),
        (ROW % 2).alias("label bad"),
        month=date(2020, 1, 1),
        weight=1.0,
        held_out=True,
        rejected=pl.lit(None, pl.Boolean),
    )
    baseline = build_baseline(CARD, rows, [], [])
    month = applicants(900, seed=2).with_columns(day=pl.date(2024, 6, ROW // 30 + 1))
    assert not list(month_faults(CARD, baseline, month, month["day"]))
    broken = pl.when(pl.col("day").dt.day() >= 10).then(value).otherwise(name).alias(name)
    (fault,) = month_faults(CARD, baseline, month.with_columns(broken), month["day"])
    assert (fault.subject, fault.calls_for) == (name, "fix")
    assert "from 2024-06-10 to 2024-06-30" in fault.message


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.lists(st.integers(1, 99_999), unique=True, max_size=5))
def test_the_sample_is_even_however_the_stream_is_cut(cuts):
    table, sample, whole = pl.select(row=pl.int_range(100_000)), RowSample(), RowSample()
    whole.add(table)
    for start, stop in pairwise([0, *sorted(cuts), table.height]):
        sample.add(table[start:stop])
    assert sample.rows["row"].to_list() == sample.positions.tolist() == whole.positions.tolist()
    for groups in (sample.positions // 10_000, sample.positions % 10):
        assert np.bincount(groups) == pytest.approx(MOST_ROWS / 10, rel=0.02)
