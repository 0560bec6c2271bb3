import json
import subprocess
import sys
from datetime import date
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest

from scorewright import InputError, Scorecard
from scorewright.core.card.characteristic import Bin, Characteristic
from scorewright.core.card.conditions import Missing, OneOf, Otherwise, Range
from scorewright.core.card.scaling import Scaling


def characteristic(name, kind, conditions, points=None):
    pairs = zip(conditions, points or [0] * len(conditions), strict=True)
    bins = [Bin(condition=c, points=p, woe=0, rows=0, goods=0, bads=0) for c, p in pairs]
    return Characteristic(name=name, kind=kind, bins=bins)


def number(cuts, specials=(), points=None):
    ranges = [Range(low=low, high=high) for low, high in pairwise([None, *cuts, None])]
    codes = [OneOf(values=(code,)) for code in specials]
    return characteristic("age", "number", [*ranges, *codes, Missing()], points)


def category(levels, points=None):
    held = [OneOf(values=(level,)) for level in levels]
    return characteristic("home", "category", [*held, Otherwise(), Missing()], points)


CARD = Scorecard(
    scaling=Scaling(points=500, odds=20, pdo=40),
    characteristics=[
        number([30], [-1], points=[510, 525, 520, 504]),
        category(["own", "rent", "a,b", "NA"], points=[20, 7, 15, 3, 11, 9]),
    ],
)
ROWS = pl.DataFrame(
    {
        "home": ["own", "rent", "rent", "a,b", "boat", None, "NA"],
        "age": [29, 30, None, 30, -1, 1, 1],
    }
)
PANDAS = ROWS.to_pandas()
SCORES = [530, 532, 511, 540, 531, 519, 513]


@pytest.mark.parametrize(
    "frame",
    [ROWS, PANDAS, PANDAS.convert_dtypes(), PANDAS.astype(object), PANDAS.astype("category")],
)
def test_the_score_is_the_sum_of_the_points(frame):
    assert CARD.score(frame)["score"].to_list() == SCORES


def test_a_row_scores_alone_as_in_a_batch_and_no_rows_score_to_nothing():
    assert [CARD.score(pl.DataFrame([row]))["score"][0] for row in ROWS.to_dicts()] == SCORES
    assert CARD.score(ROWS.clear()).shape == (0, 2)


def test_unseen_categories_are_counted():
    assert CARD.otherwise_counts(CARD.assign(ROWS)) == {"home": 1}


def test_a_value_on_a_cut_goes_up():
    values = pl.Series([9.99, 10, 19.99, 20, -np.inf, np.inf])
    assert number([10, 20]).assign(values).tolist() == [0, 1, 1, 2, 0, 2]


def test_labels_show_cuts_in_full():
    close = number([0.1234, 0.1249])
    assert close.bins[close.assign(pl.Series([0.124]))[0]].label == "[0.1234, 0.1249)"


def test_special_codes_and_missing_values_have_their_own_bins():
    values = pl.Series([-1, 0, None, np.nan, 3, 5], dtype=pl.Float64)
    assert number([5], [-1, 0]).assign(values).tolist() == [2, 3, 4, 4, 0, 1]


@pytest.mark.parametrize("dtype", [pl.Float32, pl.Decimal(38, 20), pl.String])
def test_other_number_types_meet_the_same_cuts(dtype):
    values = pl.Series(["0.69", "0.7", None]).cast(dtype)
    assert number([0.7]).assign(values).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "one",
    [[1], [1.0], ["1"], [Decimal("1.00")], pl.Series(["1"], dtype=pl.Categorical)],
)
def test_the_card_decides_that_a_column_is_a_category(one):
    assert category(["01", "1"]).assign(pl.Series(one)).tolist() == [1]


def test_booleans_and_mixed_objects_are_categories():
    assert category(["true"]).assign(pl.Series([True, False, None])).tolist() == [0, 1, 2]
    mixed = pd.DataFrame({"age": 1, "home": ["own", 3, np.nan, pd.NA], "unused": [{}, [], 1, ""]})
    assert CARD.score(mixed)["score"].to_list() == [530, 521, 519, 519]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (ROWS.with_columns(age=pl.lit("secret")), "'age' must hold numbers"),
        (ROWS.with_columns(age=date(2020, 1, 1)), "'age' holds Date"),
        (ROWS.rename({"age": "Age"}), "no column 'age'. Did you mean 'Age'"),
        (ROWS.rename({"age": "Age"}).to_pandas(), "no column 'age'"),
    ],
)
def test_what_cannot_be_scored_is_refused(frame, message):
    with pytest.raises(InputError, match=message) as caught:
        CARD.score(frame)
    assert "secret" not in str(caught.value)


def test_a_saved_card_keeps_its_scale_and_bins(tmp_path):
    CARD.save(tmp_path / "card.json")
    loaded = Scorecard.load(tmp_path / "card.json")
    assert loaded == CARD
    assert loaded.score(ROWS).row(3) == (540, pytest.approx(1 / 41))


@pytest.mark.parametrize(
    "damage",
    [
        lambda card: card.pop("scaling"),
        lambda card: card["scaling"].pop("pdo"),
        lambda card: card.update(format_version=99),
        lambda card: card["characteristics"][0]["bins"][0]["condition"].update(high=29),
        lambda card: card["characteristics"][0]["bins"].pop(),
        lambda card: card["characteristics"][1]["bins"][0]["condition"].update(values=["rent"]),
        lambda card: card["characteristics"][1]["bins"][0].update(points=1.5),
    ],
)
def test_a_damaged_card_is_refused(tmp_path, damage):
    card = CARD.model_dump(mode="json")
    damage(card)
    (tmp_path / "card.json").write_text(json.dumps(card))
    with pytest.raises(InputError, match="not a valid card"):
        Scorecard.load(tmp_path / "card.json")


def test_a_notebook_shows_every_bin_as_text():
    html = category([f"<b>{i}" for i in range(40)])._repr_html_()
    assert html.count("&lt;b&gt;") == 40


def test_importing_the_package_loads_no_library(tmp_path):
    check = "import sys, scorewright; assert not {'numpy', 'polars', 'pydantic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True, cwd=tmp_path)
