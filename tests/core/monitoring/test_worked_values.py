from datetime import date

import numpy as np
import polars as pl
from pytest import approx  # noqa: PT013

from scorewright.core.evaluation.calibration import CalibrationGroup
from scorewright.core.evaluation.ranking import Ranking
from scorewright.core.evaluation.stability import critical_value
from scorewright.core.evaluation.tally import Tally
from scorewright.core.monitoring.alerts import verdict_of
from scorewright.core.monitoring.audits import entry_alerts, entry_errors, mismatch
from scorewright.core.monitoring.back_end import fall_p_value
from scorewright.core.monitoring.chronology import Event, advice_in_force, decision_at
from scorewright.core.monitoring.decay import odds_alerts, ranking_alerts
from scorewright.core.monitoring.distribution import BinDistribution
from scorewright.core.monitoring.early import excess_p_value
from scorewright.core.monitoring.limits import AlertLimits
from scorewright.core.monitoring.odds import odds_line
from scorewright.core.monitoring.overrides import override_outcomes, overrides
from scorewright.core.monitoring.separation import Separation
from support.monitored import SCALING

BEFORE, AFTER = (4522324, 774007, 501583), (3184285, 497051, 276843)


def distribution(*counts):
    return BinDistribution(weights=counts, size=sum(counts))


def repeated(counts, **columns):
    return pl.DataFrame(columns)[np.repeat(range(len(counts)), counts)].with_columns(weight=1.0)


def test_psi_its_limit_and_the_points_moved():
    before, now = distribution(250, 330, 420), distribution(150, 175, 175)
    found = now.against(before)
    assert (found.psi, found.critical_value) == approx((0.023055, 0.017974), abs=5e-7)
    assert found.reading == "stable"
    assert now.points_moved(before, [527, 554, 574]) == approx(-2.75)
    assert critical_value(10, 100, 100) == approx(0.338380, abs=5e-7)


def test_empty_bins_and_samples():
    found = distribution(150, 175, 150, 25).against(distribution(250, 330, 420, 0))
    assert (found.psi, found.filled) == (approx(0.278625, abs=5e-7), (3,))
    assert distribution(0, 0).against(distribution(1, 1)) is None


def test_csi():
    assert distribution(*AFTER).against(distribution(*BEFORE)).psi == approx(0.004764, abs=5e-7)


def test_iv_and_its_change():
    def separation(totals, bads):
        weights = [*np.subtract(totals, bads).astype(float), *bads]
        rows = pl.DataFrame(
            {"bin x": [0, 1, 2] * 2, "label bad": [0] * 3 + [1] * 3, "weight": weights},
            strict=False,
        )
        return Separation.of(rows, "x", (0.5, -0.3, -1.5))

    before, now = separation(BEFORE, (7681, 2941, 6292)), separation(AFTER, (13380, 3408, 7111))
    assert (before.iv, now.iv, now.iv_change(before)) == approx(
        (0.608340, 0.427983, -0.296474), abs=5e-7
    )
    assert now.iv_change(Separation(iv=0, gap=0, gap_se=0)) is None


def test_override_rates_leave_referrals_out():
    rows = repeated(
        [40, 760, 6, 194, 99],
        advice=["approve", "approve", "decline", "decline", "refer"],
        rejected=[True, False, False, True, True],
    )
    found = overrides(rows, AlertLimits(), {})
    assert (found.high_side.rate, found.low_side.rate) == (0.05, 0.03)


def test_the_cut_off_in_force_is_that_of_the_day():
    rows = pl.DataFrame({"score": 555, "observed_on": [date(2024, 3, 14), date(2024, 3, 15)]})
    moved = Event(date=date(2024, 3, 15), event="Tighter", cutoff=560)
    advice = rows.with_columns(advice=decision_at(550)).select(advice_in_force([moved]))
    assert advice.to_series().to_list() == ["approve", "decline"]


def test_override_performance():
    rows = repeated(
        [9, 51, 8, 92, 800],
        advice=["decline"] * 2 + ["approve"] * 3,
        deciding_score=[540, 540, 550, 550, 600],
        pd=[0.1] * 5,
        **{"label bad": [1, 0, 1, 0, 0]},
    )
    (found,) = override_outcomes(rows, None)
    assert (found.bad_rate, found.marginal_bad_rate, found.ratio) == approx((0.15, 0.08, 1.875))


def test_entry_errors_count_a_blank_and_not_a_spelling():
    keyed = pl.DataFrame({f"f{n}": range(200) for n in range(10)})
    row = pl.int_range(200)
    again = keyed.cast(pl.Float64).with_columns(
        f0=pl.when(row >= 9).then("f0"), f1=pl.when(row < 3).then(-1).otherwise("f1")
    )
    found = entry_errors(keyed, again)
    assert (found.value_rate, found.application_rate) == (0.006, 0.045)
    assert [(a.subject, a.calls_for) for a in entry_alerts(found, 0.02)] == [("f0", "fix")]


def test_production_mismatches():
    def scored(*scores, **more):
        return pl.DataFrame({"score": scores} | more).with_columns(advice=decision_at(550))

    found = mismatch(scored(600, 580, 555), scored(600, 580, 549))
    assert (found.rate, found.largest, found.decisions) == (approx(1 / 3), 6, 1)
    assert mismatch(scored(None, None, 1), scored(None, 5, 1)).mismatches == 1
    assert (
        mismatch(scored(1, 1, pd=[0.1, 0.1]), scored(1, 1, pd=[0.1 + 1e-12, 0.1 + 1e-8])).mismatches
        == 1
    )


def test_a_fall_in_gini_calls_for_a_refit_and_a_missed_gate_for_a_rebuild():
    before = Ranking(rows=9, bads=3, auc=0.80, gini=0.60)
    now = Ranking(rows=9, bads=3, auc=0.76, gini=0.52, auc_se=0.015)
    p_value = fall_p_value(before, now)
    assert p_value == approx(0.003830, abs=5e-7)
    assert verdict_of(list(ranking_alerts(before, now, p_value, {"gini": 0.4}))) == "refit"
    assert verdict_of(list(ranking_alerts(before, now, p_value, {"gini": 0.55}))) == "rebuild"
    assert not list(ranking_alerts(before, now, 0.06, {"gini": 0.55}))


def test_odds_against_score_call_for_a_recalibration():
    tally = Tally.of_bands([1100, 3100, 9100], [100] * 3, [560, 600, 640])
    line = odds_line(tally, SCALING, 600)
    assert (line.slope, line.slope_ratio) == approx((0.027465, 0.792481), abs=5e-7)
    assert (line.actual_pdo, line.level_shift) == approx((25.2372, -14.7393), abs=5e-5)
    assert np.exp(line.intercept + 600 * line.slope) == approx(30)
    assert verdict_of(list(odds_alerts(line, SCALING))) == "recalibrate"


def test_odds_that_fall_have_no_pdo_and_parted_classes_no_line():
    assert odds_line(Tally.of_bands([100, 100], [10, 30], [500, 600]), SCALING).actual_pdo is None
    assert odds_line(Tally.of_bands([10, 10], [10, 0], [500, 600]), SCALING) is None


def test_early_delinquency():
    group = CalibrationGroup(2000, 2000, 42, 30)
    assert excess_p_value(group, np.inf) == approx(0.017404, abs=5e-7)
    assert excess_p_value(group, 2000) > 0.05
