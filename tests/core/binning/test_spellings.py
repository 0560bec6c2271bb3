import numpy as np
import polars as pl
import pytest

from scorewright import ScorecardClassifier
from scorewright.core.errors import InputError
from support import engines
from support.projects import loans

LOANS = loans(3000)


def fitted(features, **options):
    return ScorecardClassifier(method="woe", **options).fit(features, LOANS["bad"])


def test_a_group_finds_the_datas_spelling_and_an_empty_one_is_flagged():
    groups = [["Own "], ["RENT"], ["othr"]]
    model = fitted(LOANS.select("home"), characteristics={"home": {"groups": groups}})
    counts = dict(model.card_.points_table().select("bin", "rows").rows())
    assert (counts["own"], counts["rent"]) == tuple(
        (LOANS["home"] == h).sum() for h in ("own", "rent")
    )
    assert "holds no development row" in model.fit_.candidates[0].flags[0]


def test_a_flag_scores_alike_as_true_and_as_one():
    flags = LOANS.select(young=pl.col("age") < 35)
    card, digits = fitted(flags).card_, flags.cast(int)
    assert card.score(digits).equals(card.score(flags))
    assert card.score(flags)["score"].n_unique() == 2
    for frame in (flags, digits):
        engines.assert_same(engines.in_duckdb(card, frame), card.score(flags))


def test_a_quantity_held_as_text_is_binned_as_a_number_or_refused():
    debt = LOANS.select(pl.col("debt") + np.random.default_rng(0).random(LOANS.height))
    text = debt.cast(pl.String)
    assert fitted(text).card_ == fitted(debt).card_
    with pytest.raises(InputError, match="all except 1 of its values are numbers"):
        fitted(pl.DataFrame({"debt": ["unknown", *text["debt"][1:]]}))
