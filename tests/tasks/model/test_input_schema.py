"""A card reads a table with nothing at hand as its project did."""

import numpy as np
import polars as pl

from scorewright import ScorecardClassifier
from scorewright.core.features.definitions import ApplicationColumn, Expression, FeatureSet
from scorewright.scoring.files import score_file
from scorewright.settings.sources import FileFormat
from scorewright.tasks.model.input_schema import with_input_schema
from support import cards

FEATURES = FeatureSet(
    names=("age", "home", "made"),
    definitions=[
        *(ApplicationColumn(name=name, description="") for name in ("age", "home")),
        Expression(name="made", description="", sql="coalesce(home, 'n/a')"),
    ],
    **{part: {} for part in ("specials", "histories", "window_sql", "files")},
)
DEVELOPED = pl.DataFrame({"age": [30.0, None], "home": ["own", None], "made": ["own", "n/a"]})
CARD = cards.card_of(
    cards.numbers("age", [5], [100, 200], missing=300),
    cards.categories("home", {"own": 10}, otherwise=20, missing=30),
    cards.categories("made", {"own": 1}, otherwise=2, missing=3),
)


def recorded(**form):
    return with_input_schema(CARD, DEVELOPED.lazy().select, FEATURES, FileFormat(**form))


def test_the_projects_words_hold_for_its_columns_and_a_word_that_was_a_value_stays_one():
    card = recorded(missing=["Unknown", "-999"])
    rows = pl.DataFrame(
        {
            "age": ["unknown", "-999.0", "none"],
            "home": ["UNKNOWN", "NA", "none"],
            "made": ["unknown", "n/a", "NA"],
        }
    )
    assert card.score(rows)["score"].to_list() == [332, 332, 323]


def test_a_column_kept_as_text_has_no_usual_words():
    rows = pl.DataFrame({"age": 9, "home": ["NA", " "], "made": "own"})
    assert recorded(text=["home"]).score(rows)["score"].to_list() == [221, 231]


def test_percentages_are_read_as_in_the_project(tmp_path):
    (tmp_path / "in.csv").write_text("age,home,made\n120%,own,own\n")
    score_file(recorded(percent="fraction"), tmp_path / "in.csv", tmp_path / "o.csv", FileFormat())
    assert pl.read_csv(tmp_path / "o.csv")["score"].to_list() == [111]


def test_an_estimator_scores_its_own_rows_in_the_bins_that_it_counted():
    home = ["own"] * 300 + ["rent"] * 300 + ["NA"] * 3 + [" "] * 40
    bad = np.random.default_rng(0).random(len(home)) < np.where(np.equal(home, "own"), 0.1, 0.4)
    frame = pl.DataFrame({"home": home})
    card = ScorecardClassifier(method="woe").fit(frame, bad).card_
    counted = {bin_.label: bin_.rows for bin_ in card.characteristics[0].bins}
    assert counted == {"own": 300, "rent": 300, "otherwise": 3, "missing": 40}
    assert np.bincount(card.assign(frame)["home"]).tolist() == list(counted.values())
