"""The feed check on a set of cards, and on columns that only its conditions read."""

import numpy as np
import polars as pl
import pytest

from scorewright.core.card.card import Card
from scorewright.core.card.predicate_sql import parse_predicate
from scorewright.core.monitoring.baseline import Baseline
from scorewright.core.monitoring.condition_columns import with_development_shares
from scorewright.core.monitoring.feed_health import batch_alerts, month_faults
from scorewright.core.monitoring.thinning import RowSample
from scorewright.core.strategy.policy import Policy, RejectRule
from scorewright.export.probes import probe_cases
from support.feeds import applicants, card_with_conditions, fitted_card, with_condition_columns

CARD = card_with_conditions()
BATCH = with_condition_columns(applicants(3_000, seed=1), seed=2)
DECISION = CARD.score(CARD.read(BATCH))["decision"]
CHANNEL, ROW = pl.col("channel"), pl.int_range(pl.len())


def alerts(batch, card=CARD):
    sample = RowSample()
    sample.add(card.read(batch.select(list(card.inputs))))
    return batch_alerts(card, sample)


def faults(batch, card=CARD):
    return {a.subject: a.message for a in alerts(batch, card) if a.calls_for == "fix"}


def with_rule(sql):
    policy = Policy(rules=[RejectRule(name="rule", when=parse_predicate(sql))])
    return fitted_card().model_copy(update={"policy": policy})


@pytest.mark.parametrize("rows", [200, 3_000])
@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("watch", pl.lit(""), "is missing"),
        ("watch", pl.lit("Fraud"), "A reject rule declines them"),
        ("deceased", pl.lit("Y"), "A reject rule declines them"),
        ("judgment", pl.lit(9_999), "stuck"),
        ("device", pl.lit(None), "is missing"),
        ("channel", pl.lit(""), "is missing"),
        ("tenure", pl.col("tenure") * 12, "12 times too large"),
        ("tenure", pl.lit(0), "stuck"),
        ("tenure", pl.lit(40), "stuck"),
        ("product", pl.lit(9_999), "stuck"),
        ("product", pl.lit(None), "is missing"),
        ("channel", CHANNEL.replace("web", "online"), "no condition names"),
    ],
)
def test_a_broken_column_alone_is_named(name, change, words, rows):
    found = faults(BATCH.head(rows).with_columns(change.alias(name)))
    assert list(found) == [name]
    assert words in found[name]


def test_a_rule_that_declines_a_stretch_of_rows_is_told_where():
    watch = pl.when(ROW.is_between(1_000, 1_299)).then(pl.lit("fraud")).otherwise("watch")
    assert "from row 1,001 to row 1,300" in faults(BATCH.with_columns(watch=watch))["watch"]


def test_a_characteristic_stuck_at_a_category_that_a_rule_declines_is_a_fault():
    card = with_rule("home = 'family'")
    assert list(faults(BATCH.with_columns(home=pl.lit("family")), card)) == ["home"]
    assert faults(BATCH.filter(home="own"), card) == {}


@pytest.mark.parametrize("rows", [60, 3_000])
@pytest.mark.parametrize(
    "picked",
    [
        CHANNEL == "web",
        CHANNEL == "branch",
        CHANNEL == "broker",
        CHANNEL != "branch",
        pl.col("tenure") < 30,
        pl.col("product") == 11,
        pl.col("product") == 47,
        pl.col("joined").is_null(),
        DECISION.eq("decline"),
        DECISION.eq("approve"),
    ],
)
def test_an_honest_subset_is_no_fault(picked, rows):
    assert faults(BATCH.filter(picked).head(rows)) == {}


def test_one_channel_does_not_excuse_a_gap_that_was_rarer_than_that_channel():
    assert list(faults(BATCH.filter(channel="web").with_columns(watch=None))) == ["watch"]


def test_a_sound_file_has_no_alert_in_any_order_and_nor_have_the_probes():
    orders = [ROW, DECISION, "channel", "watch", "judgment", "joined"]
    assert [alerts(BATCH.sort(key)) for key in orders] == [[]] * len(orders)
    assert alerts(probe_cases(CARD)) == []


@pytest.mark.parametrize("change", [pl.col("debt") * 100, pl.lit(None, pl.Float64)])
def test_a_small_file_is_counted_over_all_the_cards_of_a_set(change):
    broken = BATCH.with_columns(debt=change)
    assert faults(broken.head(50)) == {}
    assert "debt [web]" in faults(broken.head(60))


def test_one_customers_months_in_a_segment_of_a_large_file_are_no_fault():
    months = BATCH.filter(channel="branch").head(1).select(pl.all().gather([0] * 24))
    assert faults(pl.concat([BATCH.filter(channel="web"), months])) == {}


def faults_of_month(batch):
    """With no characteristic in the baseline, only the conditions' columns are checked."""
    days = batch.select(pl.date(2024, 6, ROW * 30 // batch.height + 1)).to_series()
    found = month_faults(CARD, Baseline.model_construct(characteristics=()), CARD.read(batch), days)
    return {alert.subject: alert.message for alert in found if alert.calls_for == "fix"}


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("tenure", pl.lit(None), "is missing"),
        ("joined", pl.lit(None), "is missing"),
        ("tenure", pl.col("tenure") * 12, "12 times too large"),
        ("tenure", pl.when(ROW < 900).then("tenure"), "from 2024-06-10 to 2024-06-30"),
        ("judgment", pl.lit(9_999), "stuck"),
        ("channel", CHANNEL.replace("web", "online"), "no condition names"),
    ],
)
def test_a_month_with_a_broken_column_is_at_fault(name, change, words):
    found = faults_of_month(BATCH.with_columns(change.alias(name)))
    assert list(found) == [name]
    assert words in found[name]


@pytest.mark.parametrize("kept", [ROW >= 0, ROW < 60, CHANNEL == "web", pl.col("product") == 11])
def test_a_sound_month_has_no_fault_even_with_one_segment_left(kept):
    assert faults_of_month(BATCH.filter(kept)) == {}


def test_the_card_holds_weighted_shares_and_no_applicants_value():
    table = pl.DataFrame({"watch": ["fraud", "secret", "clear", None], "owed": [0, 0, 3_217, None]})
    card = with_rule("watch = 'fraud' or owed > 500 or debt > 1")
    card = with_development_shares(card, table.lazy().select, np.array([1.0, 2, 3, 4]))
    schema = Card.model_validate_json(card.model_dump_json()).input_schema
    recorded = {
        name: dict(zip((each.label for each in usual.bins), usual.shares, strict=True))
        for name, column in schema.items()
        if (usual := column.development)
    }
    assert recorded == {
        "watch": {"fraud": 0.1, "otherwise": 0.5, "missing": 0.4},
        "owed": {"< 500": 0.3, "[500, 3000)": 0, ">= 3000": 0.3, "missing": 0.4},
    }


def test_a_rule_on_a_base_rate_does_not_make_each_month_look_stuck():
    months = pl.Series(np.arange(BATCH.height) % 24)
    table, weights = BATCH.with_columns(base_rate=1.25 + months / 4), np.ones(BATCH.height)
    card = with_rule("base_rate > 9")
    dated, undated = (
        with_development_shares(card, table.lazy().select, weights, each) for each in (months, None)
    )
    assert list(faults(table.with_columns(base_rate=3.5), undated)) == ["base_rate"]
    assert not faults(table.with_columns(base_rate=3.5), dated)
    assert list(faults(table.with_columns(base_rate=pl.lit(None, float)), dated)) == ["base_rate"]
