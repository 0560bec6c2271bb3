import polars as pl
import pytest

from scorewright.report.blocks import TextTable
from scorewright.report.development.reasons import reasons_section, reasons_warnings
from scorewright.settings.strategy import ReasonSettings
from scorewright.tasks.strategy.reasons import learn_reasons
from support import cards
from support.judged import blocks_in, stored

# Scores 530, 532, 545, 517, and then two rows that must not count.
FEATURES = pl.DataFrame({"age": [20, 40, 40, 20, -1, -1], "home": ["own", "rent"] * 3})
SAMPLE = pl.DataFrame(
    {
        "period_split": [*["development"] * 5, "oot"],
        "exclusion": [None, None, None, "rejected", "undersampled", None],
        "weight": [1.0, 3.0, 2.0, 2.0, 9.0, 9.0],
    }
)
EVERYONE = {"age": (3 * 510 + 5 * 525) / 8, "home": (3 * 20 + 5 * 7) / 8}


@pytest.fixture
def learn(tmp_path):
    tables = stored(tmp_path, SAMPLE, FEATURES)
    return lambda cutoff, **settings: learn_reasons.work(
        tmp_path, cards.plain_card(), *tables, ReasonSettings(**settings), cutoff
    )


def warnings(learned, **settings):
    given = ReasonSettings(**settings)
    return [*reasons_warnings(learned.results, learned.card, given, FEATURES.columns)]


@pytest.mark.parametrize(("cutoff", "settings"), [(None, {}), (530, {"method": "all_applicants"})])
def test_all_development_applicants_by_weight(learn, cutoff, settings):
    learned = learn(cutoff, **settings)
    assert (learned.card.reasons.method, learned.card.reasons.reference) == (
        "all_applicants",
        EVERYONE,
    )
    assert not warnings(learned)


def test_those_at_or_slightly_above_the_cutoff(learn):
    learned = learn(530, within=10)
    assert learned.card.reasons.reference == {"age": (510 + 3 * 525) / 4, "home": (20 + 3 * 7) / 4}
    assert learn(530).card.reasons.reference == {"age": 522.5, "home": 13.5}
    given = blocks_in([reasons_section(learned.results, learned.card)], TextTable)[-1]
    assert given.rows == (("age", "100.0%", "100.0%"), ("home", "0.0%", "100.0%"))


def test_with_nobody_near_the_cutoff_it_says_so(learn):
    learned = learn(600)
    assert learned.card.reasons.reference == EVERYONE
    assert "from 600 to 620" in warnings(learned)[0]


def test_wording_is_stored_and_its_gaps_are_named(learn):
    wording = {"age": "Length of history", "hom": "Housing"}
    learned = learn(None, wording=wording)
    assert learned.card.reasons.wording == {"age": "Length of history"}
    assert "Did you mean 'home'?" in warnings(learned, wording=wording)[0]
    assert "no words for home" in warnings(learned, wording=wording)[1]
