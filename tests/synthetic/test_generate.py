import numpy as np
import polars as pl
import pytest

from scorewright.core.errors import InputError
from scorewright.core.values.months import add_months
from scorewright.synthetic import generate_portfolio
from scorewright.synthetic.portfolio import TABLES

MOB = pl.col("month").rank().over("application_id") - 1
BAD = pl.col("bad").mean()


@pytest.fixture(scope="module")
def portfolio():
    return generate_portfolio(40_000)


@pytest.fixture(scope="module")
def known(portfolio):
    return portfolio.applications.join(portfolio.truth, on="application_id")


def test_the_seed_decides_everything():
    first, again, other = (generate_portfolio(500, seed) for seed in (1, 1, 2))
    for name in TABLES:
        assert getattr(first, name).equals(getattr(again, name))
        assert not getattr(first, name).equals(getattr(other, name))


@pytest.mark.parametrize("seed", range(6))
def test_one_application_is_enough(seed):
    assert len(generate_portfolio(1, seed).truth) == 1


@pytest.mark.parametrize("arguments", [{"applications": 0}, {"applications": 9, "months": 2}])
def test_an_impossible_size_is_refused(arguments):
    with pytest.raises(InputError):
        generate_portfolio(**arguments)


def test_the_true_pd_is_calibrated_for_declined_and_approved_alike(known):
    bands = known.group_by("decision", (pl.col("pd").rank() * 5 // (len(known) + 1)).alias("band"))
    for _, rows in bands:
        for outcome, chance in (("bad", rows["pd"]), ("indeterminate", rows["p_indeterminate"])):
            error = (rows["outcome"] == outcome).sum() - chance.sum()
            assert abs(error) < 4 * np.sqrt((chance * (1 - chance)).sum())


def test_the_monthly_rows_tell_the_truth(portfolio, known):
    rows = portfolio.performance.with_columns(mob=MOB).filter(pl.col("mob") <= 24)
    seen = rows.group_by("application_id").agg(
        seen_bad=pl.col("mob").filter(pl.col("days_past_due") >= 90).min()
    )
    old = known.filter(pl.col("opened_on").dt.year() <= 2022).join(seen, on="application_id")
    assert old["bad_mob"].to_list() == old["seen_bad"].to_list()
    assert old["bad_mob"].count() > 1_000


def test_paths_are_possible(portfolio):
    rows = portfolio.performance.sort("application_id", "month")
    before = {name: pl.col(name).shift().over("application_id") for name in rows.columns[1:]}
    assert (
        rows.select(
            a=(pl.col("month") == before["month"].dt.offset_by("1mo")).all(),
            b=(pl.col("days_past_due") - before["days_past_due"] <= 30).all(),
            c=~before["closed"].any(),
            d=(pl.col("written_off") >= before["written_off"]).all(),
            e=(pl.col("month") <= portfolio.plan.last_month).all(),
        ).row(0)
        == (True,) * 5
    )
    booked = portfolio.applications.drop_nulls("opened_on")
    starts = rows.group_by("application_id", maintain_order=True).agg(pl.col("month").min())
    assert (
        starts.rows()
        == booked.select("application_id", pl.col("opened_on").dt.month_start()).rows()
    )


def test_past_arrears_predict_future_ones(portfolio):
    late = pl.col("days_past_due") > 0
    accounts = portfolio.performance.with_columns(mob=MOB).group_by("application_id")
    spells = accounts.agg(
        current=(~late).filter(pl.col("mob") == 12).any(),
        past=late.filter(pl.col("mob") < 12).any(),
        future=late.filter(pl.col("mob").is_between(13, 18)).any(),
    )
    rates = dict(spells.filter("current").group_by("past").agg(pl.col("future").mean()).rows())
    assert rates[True] > 1.4 * rates[False]


def test_decisions_follow_the_cutoff_except_for_rules_and_overrides(portfolio, known):
    scored = known.filter(~pl.col("decline_reason").is_in(["fraud", "policy"]).fill_null(False))
    passes = scored["legacy_score"] >= portfolio.plan.legacy_cutoff
    against = passes != (scored["decision"] == "approved")
    assert against.equals(scored["override_reason"].is_not_null())
    assert set(passes.filter(against)) == {True, False}
    assert known.filter(decision="declined")["opened_on"].is_null().all()
    assert 0.9 < known.filter(decision="approved")["opened_on"].is_not_null().mean() < 0.97


def shifted_months(portfolio, column):
    values = pl.col(column).rank()
    ranked = portfolio.applications.select(
        month=pl.col("applied_on").dt.month_start(), z=(values - values.mean()) / values.std()
    )
    months = ranked.group_by("month").agg(pl.col("z").mean())
    return months.filter((pl.col("z") - pl.col("z").median()).abs() > 0.2)["month"].sort().to_list()


def test_only_one_characteristic_drifts_and_only_in_the_last_months(portfolio):
    plan = portfolio.plan
    drifted = shifted_months(portfolio, plan.drifting)
    assert (drifted[0], len(drifted)) == (add_months(plan.last_month, -2), 3)
    for column in ("age", "annual_income", "days_employed", "credit_lines", plan.reversing):
        assert shifted_months(portfolio, column) == []
    assert shifted_months(generate_portfolio(40_000, drift=False), plan.drifting) == []


def test_the_first_applicants_have_as_much_bureau_history_as_the_last(portfolio):
    rows = portfolio.applications.join(portfolio.bureau, on="customer_id").filter(
        pl.col("loaded_on") < pl.col("applied_on"),
        pl.col("month") >= pl.col("applied_on").dt.month_start().dt.offset_by("-12mo"),
    )
    assert set(rows["application_id"].value_counts()["count"]) == {11, 12}


@pytest.mark.parametrize("reversal", [False, True])
def test_a_reversal_is_there_only_if_planted(reversal):
    made = generate_portfolio(15_000, reversal=reversal)
    rows = made.applications.join(made.truth, on="application_id")
    trends = rows.group_by("channel").agg(pl.corr(made.plan.reversing, "bad") > 0)
    rising = [channel for channel, rises in trends.rows() if rises]
    assert rising == [made.plan.reversed_channel] * reversal


def test_credit_lines_are_u_shaped(known):
    few, usual, many = (
        known.filter(pl.col("credit_lines").is_between(*ends)).select(BAD).item()
        for ends in ((0, 1), (4, 6), (10, 99))
    )
    assert min(few, many) > 1.4 * usual
