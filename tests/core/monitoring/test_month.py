from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from scorewright.core.errors import InputError
from scorewright.core.monitoring.alerts import verdict_of
from scorewright.core.monitoring.baseline import build_baseline
from scorewright.core.monitoring.chronology import Event
from scorewright.core.monitoring.feeds import Feed, MonthDigest, missing_days, shortfall
from scorewright.core.monitoring.hits import (
    exclusion_distributions,
    hits_against,
    rule_distributions,
    usual_exclusions,
)
from scorewright.core.monitoring.limits import AlertLimits
from support.monitored import CARD, EARLY, MONTH, baseline, later_rows, monitored

BASELINE = baseline(np.random.default_rng(0), 30_000)


def later(count=30_000, **changes):
    return later_rows(np.random.default_rng(1), count, **changes)


def test_calm_months_seldom_raise_an_alert():
    randoms = map(np.random.default_rng, range(40))
    found = [monitored(baseline(rng), later_rows(rng)) for rng in randoms]
    assert all(figures.back_end and figures.early for figures, _ in found)
    # A fall in Gini is tested at 5%, and four families of tests at 1% each.
    assert sum(bool(alerts) for _, alerts in found) <= 4


@pytest.mark.parametrize(
    ("truth", "verdict", "check", "subject"),
    [
        (lambda score, _: score - 20, "recalibrate", "odds", "level"),
        (lambda score, _: 555 + (score - 560) / 3, "rebuild", "gini", "score"),
        (lambda score, points: score - 1.3 * (points["c"] - 70), "refit", "iv", "c"),
    ],
)
def test_planted_decay_gets_its_verdict(truth, verdict, check, subject):
    _, alerts = monitored(BASELINE, later(truth=truth))
    assert verdict_of(alerts) == verdict
    assert (check, subject, verdict) in [(a.check, a.subject, a.calls_for) for a in alerts]


def test_early_delinquency_is_seen_before_maturity():
    figures, alerts = monitored(BASELINE, later(early=2.0))
    assert [(a.subject, a.calls_for) for a in alerts] == [(EARLY, "watch")]
    assert [c.cohort.month for c in figures.early] == [1, 2, 3]


def test_the_back_end_pools_twelve_mature_cohorts_above_the_cut_off():
    rows = later()
    back = monitored(BASELINE, rows, floor=545)[0].back_end
    pool = rows.filter(pl.col("month") <= date(2023, 12, 1), pl.col("score") >= 545)
    assert (back.first_cohort, back.last_cohort) == (date(2023, 1, 1), date(2023, 12, 1))
    assert back.ranking.auc == pytest.approx(roc_auc_score(pool["label bad"], -pool["score"]))
    assert back.baseline.gini < monitored(BASELINE, rows)[0].back_end.baseline.gini - 0.05


def test_booking_only_above_a_cut_off_is_not_decay():
    unbooked = pl.when(pl.col("score") >= 545).then("label bad")
    assert not monitored(BASELINE, later().with_columns(unbooked), floor=545)[1]


def test_the_cards_own_cohorts_and_too_few_bads_are_not_assessed():
    own, _ = monitored(BASELINE, later(), samples_until=date(2023, 12, 1))
    few, _ = monitored(BASELINE, later(), limits=AlertLimits(min_bads=10**6))
    undated, _ = monitored(BASELINE, later(), outcomes_until=None)
    for figures in (own, few, undated):
        assert figures.back_end is None
        assert "back end" in figures.not_assessed


def test_a_second_major_shift_calls_for_a_refit():
    rows = later().filter((pl.col("month") < MONTH) | (pl.col("score") < 560))
    assert verdict_of(monitored(BASELINE, rows)[1]) == "watch"
    assert verdict_of(monitored(BASELINE, rows, shifted_before=True)[1]) == "refit"


def test_a_tiny_month_is_no_pass_and_an_empty_one_is_refused():
    rows = later().filter(month=MONTH)
    assert [alert.check for alert in monitored(BASELINE, rows.head(30))[1]] == ["sample size"]
    with pytest.raises(InputError, match="no data for 2024-06"):
        monitored(BASELINE, rows.clear())


def test_a_fault_outranks_a_permanent_change():
    events = [Event(date=MONTH, event="New bureau", permanent=True)]
    assert verdict_of(monitored(BASELINE, later(), events=events)[1]) == "rebuild"
    emptied = later().with_columns(pl.lit(5, pl.UInt8).alias("bin a"))
    assert verdict_of(monitored(BASELINE, emptied, feeds=True, events=events)[1]) == "fix"


@pytest.mark.parametrize(
    ("bins", "verdict", "words"),
    [
        (pl.lit(0), "fix", "stuck at one value in every row, though its bin held 20%"),
        (pl.when(pl.int_range(pl.len()) % 20 > 0).then(5).otherwise("bin a"), "fix", "against 0%"),
        (pl.when(pl.int_range(pl.len()) % 2 > 0).then(5).otherwise("bin a"), "watch", "shifted"),
        (pl.col("bin a") % 2, "watch", "shifted"),
    ],
)
def test_a_characteristic_that_has_all_but_died_is_a_fault(bins, verdict, words):
    broken = pl.when(month=MONTH).then(bins).otherwise("bin a").cast(pl.UInt8).alias("bin a")
    _, alerts = monitored(BASELINE, later().with_columns(broken), feeds=True)
    (alert,) = (a for a in alerts if a.subject == "a")
    assert alert.calls_for == verdict
    assert words in alert.message


def test_one_value_for_a_whole_month_is_no_fault_if_development_had_that_too():
    base_rate = (pl.col("month").dt.month() % 5).cast(pl.UInt8).alias("bin a")
    own_baseline = build_baseline(CARD, later().with_columns(base_rate), [EARLY], [])
    assert [bins.name for bins in own_baseline.characteristics if bins.set_by_month] == ["a"]
    _, alerts = monitored(own_baseline, later().with_columns(base_rate), feeds=True)
    assert [alert for alert in alerts if alert.check in ("empty", "csi")] == []


def test_small_months_that_are_alike_by_chance_do_not_silence_a_characteristic():
    rare = (pl.int_range(pl.len()) % 40 == 0).cast(pl.UInt8).alias("bin a")
    own_baseline = build_baseline(CARD, later(300).with_columns(rare), [EARLY], [])
    assert not any(bins.set_by_month for bins in own_baseline.characteristics)


def test_a_cohort_whose_feed_was_broken_is_left_out_of_the_outcomes_and_named():
    month, rows = date(2023, 8, 1), later()
    stuck = rows.with_columns(
        pl.when(month=month).then(0).otherwise("bin a").cast(pl.UInt8).alias("bin a"),
        score=pl.when(month=month).then(500).otherwise("score"),
    )
    figures, alerts = monitored(BASELINE, stuck, feeds=True)
    assert (
        figures.back_end == monitored(BASELINE, rows.filter(pl.col("month") != month))[0].back_end
    )
    assert "'a' is stuck" in figures.not_assessed["the outcomes of 2023-08"]
    assert alerts == []


@pytest.mark.parametrize(
    ("one_in", "alerted"), [(50, False), (40, False), (10, True), (9999, True)]
)
def test_a_rule_that_declines_far_more_or_fewer_is_named(one_in, alerted):
    def ruled(rows, step):
        return rows.with_columns(rule=pl.when(pl.int_range(pl.len()) % step == 0).then(pl.lit("R")))

    own_baseline = BASELINE.model_copy(
        update={"rules": rule_distributions(ruled(later(), 50), ["R"])}
    )
    figures, alerts = monitored(own_baseline, ruled(later().filter(month=MONTH), one_in))
    (hits,) = figures.front_end.rules
    assert (hits.usual_share, hits.share) == pytest.approx((0.02, 1 / one_in), abs=1e-3)
    assert [alert.subject for alert in alerts] == ["R"] * alerted


@pytest.mark.parametrize("share", [0.002, 0.012, 0.05, 0.3])
def test_a_steady_rule_seldom_seems_to_have_moved(share):
    random = np.random.default_rng(0)

    def drawn(rows):
        hit = random.binomial(rows, share)
        return exclusion_distributions({"R": hit}, rows - hit, ["R"])

    moved = [next(hits_against(drawn(5000), drawn(400))).has_moved for _ in range(2000)]
    assert np.mean(moved) <= 0.01


def test_a_one_off_exclusion_is_not_expected_every_month():
    months = [{None: 920, "staff": 80}] * 11 + [{"staff": 80, "pilot": 920}]
    found = usual_exclusions(months, ["staff", "pilot", "never"])
    assert {name: each.shares[0] for name, each in found.items()} == {"staff": 0.08, "never": 0}


EVERY_DAY = range(1, 31)


@pytest.mark.parametrize(
    ("rows", "usual", "june", "found"),
    [
        (200, EVERY_DAY, range(1, 18), ["from day 18 to day 30"]),
        (200, EVERY_DAY, [*range(1, 8), *range(15, 31)], ["from day 8 to day 14"]),
        (200, EVERY_DAY, range(1, 26), []),
        (200, [1], [1], []),
        (200, range(1, 31, 7), range(8, 31, 7), []),
        (20, EVERY_DAY, range(1, 18), []),
    ],
)
def test_a_week_missing_from_a_daily_feed(rows, usual, june, found):
    days = {date(2024, month, 1): usual for month in (3, 4, 5)} | {MONTH: june}
    slices = [
        MonthDigest(month=month, known=month, rows=rows, digest="", day_bits=sum(2**d for d in own))
        for month, own in days.items()
    ]
    alerts = list(missing_days("applications", Feed(digests=slices), MONTH))
    assert len(alerts) == len(found)
    assert all(words in alert.message for words, alert in zip(found, alerts, strict=True))


def test_overrides_are_listed_from_the_lowest_score_band_up():
    figures, _ = monitored(BASELINE, later().with_columns(advice=pl.lit("approve"), rejected=True))
    bands = [part.value for part in figures.overrides.parts]
    assert [band[0] for band in bands] == ["<", *"[" * (len(bands) - 2), ">"]
    assert bands[1:-1] == sorted(bands[1:-1])


def test_overrides_alert_only_for_the_card_that_decided():
    rows = later().with_columns(advice=pl.lit("approve"), rejected=pl.col("bin a") == 0)
    assert [alert.subject for alert in monitored(BASELINE, rows)[1]] == ["high-side"]
    assert not monitored(BASELINE, rows, live_from=None)[1]


@pytest.mark.parametrize(("rows", "calls"), [(0, ["fix"]), (300, ["watch"]), (900, [])])
def test_a_steady_feed_that_stops_or_halves(rows, calls):
    arrivals = {date(2024, month, 1): 1000 for month in (3, 4, 5)} | {MONTH: rows}
    assert [alert.calls_for for alert in shortfall("bureau", arrivals, [MONTH])] == calls


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 99), st.sampled_from([0.001, 3.0, 1e4]))
def test_points_add_up_and_the_scale_of_weights_is_idle(seed, scale):
    rng = np.random.default_rng(seed)
    rows = later_rows(rng, 5_000).with_columns(weight=rng.uniform(0.2, 3, 5_000))
    one, alerts = monitored(BASELINE, rows)
    other, scaled_alerts = monitored(BASELINE, rows.with_columns(pl.col("weight") * scale))
    moved = sum(shift.points for shift in one.front_end.shifts)
    assert moved == pytest.approx(one.front_end.mean_score - BASELINE.mean_score)
    assert other.front_end.psi.critical_value == pytest.approx(one.front_end.psi.critical_value)
    assert other.back_end.odds.slope_ratio_interval == pytest.approx(
        one.back_end.odds.slope_ratio_interval
    )
    assert scaled_alerts == alerts
