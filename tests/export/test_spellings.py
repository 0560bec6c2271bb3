"""An applicant gets one result from a file, a frame, SQL and PMML, however the text is typed."""

from functools import partial

import polars as pl
import pytest

from scorewright.core.card.predicate_sql import parse_predicate
from scorewright.core.segments.routing import SegmentConditions
from scorewright.export.probes import probe_cases
from scorewright.scoring.files import score_file
from scorewright.settings.sources import FileFormat
from support import cards, engines
from support.postgres import postgres  # noqa: F401

HELD = {"own": 20, "Rent": 7, "Aa": 30, "AA": 40, "7": 50, "Zürich": 60, "null": 70}
OTHERWISE, MISSING = 3, 1


DOORS = ["file", "frame", "duckdb", "sqlite"]
DOORS += [
    pytest.param(name, marks=pytest.mark.services) for name in ("postgres", "pypmml", "jpmml")
]


@pytest.fixture(params=DOORS)
def door(request, tmp_path):
    def in_file(card, frame):
        frame.with_row_index().write_parquet(tmp_path / "in.parquet")
        score_file(card, tmp_path / "in.parquet", tmp_path / "out.parquet", FileFormat())
        return pl.read_parquet(tmp_path / "out.parquet").to_dict(as_series=False)

    def in_frame(card, frame):
        return card.score(frame).to_dict(as_series=False)

    if request.param == "postgres":
        return partial(engines.in_postgres, request.getfixturevalue("postgres"))
    own = {"file": in_file, "frame": in_frame}
    return own.get(request.param) or getattr(engines, f"in_{request.param}")


def test_categories(door):
    points = {
        **dict.fromkeys(["own", "OWN", " Own ", "own."], 20),
        **dict.fromkeys(["Rent", "rent  "], 7),
        **{"Aa": 30, "Aa ": 30, "AA": 40, " AA": 40, "aa": OTHERWISE},
        **{"7": 50, " 7": 50, "7.0": 50, "07": OTHERWISE},
        **dict.fromkeys(["Zürich", "ZÜRICH", "zürich "], 60),
        **{"null": 70, "NULL": 70, "none": OTHERWISE, "owner": OTHERWISE},
        **dict.fromkeys(["", "  ", None], MISSING),
    }
    card = cards.card_of(cards.categories("^x$", HELD, OTHERWISE, MISSING))
    assert door(card, pl.DataFrame({"^x$": list(points)}))["score"] == list(points.values())


def test_a_word_for_no_value_is_missing_in_any_table(door):
    card = cards.card_of(cards.categories("x", HELD, OTHERWISE, MISSING))
    found = door(card, pl.DataFrame({"x": ["NA", " n/a", "?", "#N/A", "\\N"]}))["score"]
    assert found == [MISSING] * 5


def test_flags(door):
    card = cards.card_of(cards.categories("x", {"true": 5, "1": 5, "false": 9, "0": 9}, 1, 2))
    frame = pl.DataFrame({"x": ["TRUE", "Yes", "1.0", "f", "N", "0", "maybe"]})
    assert door(card, frame)["score"] == [5, 5, 5, 9, 9, 9, 1]


def test_a_card_of_yes_and_no_reads_true_and_false(door):
    card = cards.card_of(cards.categories("x", {"Yes": 5, "No": 9}, 1, 2))
    assert door(card, pl.DataFrame({"x": ["true", "FALSE", "N", "T"]}))["score"] == [5, 9, 1, 1]
    assert door(card, pl.DataFrame({"x": [True, False]}))["score"] == [5, 9]


def test_a_category_that_a_csv_file_guards_is_read_back(door):
    card = cards.card_of(cards.categories("x", {"-low": 5, "@Home": 9}, 1, 2))
    frame = pl.DataFrame({"x": ["'-low", "'@home", "'-", "'low"]})
    assert door(card, frame)["score"] == [5, 9, 2, 1]


@pytest.mark.parametrize(
    ("characteristic", "condition"),
    [
        (cards.categories("x", {"1": 530, "4": 540}, 500, 520), "x > 2.5 or x = 0"),
        (cards.numbers("x", [1], [530, 540], 520), "not x"),
        (cards.numbers("x", [1], [530, 540], 520), "x in ('0', 'none')"),
    ],
)
def test_a_condition_that_reads_a_characteristic_as_another_type(door, characteristic, condition):
    rule = {"name": "Rule", "when": parse_predicate(condition)}
    card = cards.card_of(characteristic, policy={"rules": [rule]})
    assert door(card, pl.DataFrame({"x": [0, 1, None]}))["decision"] == ["decline", None, "refer"]
    probes = probe_cases(card)
    found = door(card, probes.select("x"))
    assert found["score"] == probes["expected_score"].to_list()
    assert found["decision"] == probes["expected_decision"].to_list()


def test_a_characteristic_that_a_condition_reads_as_a_flag_has_probes():
    owner = cards.categories("owner", {"true": 530, "false": 510})
    probes = probe_cases(cards.card_of(owner, policy=cards.policy("not owner")))
    assert set(probes["expected_score"]) == {530, 510, 0}


@pytest.mark.parametrize(
    ("condition", "meet", "do_not"),
    [
        ("\"^c$\" = 'web'", ["web", "WEB ", "Web."], ["shop", "", None]),
        ("\"^c$\" <> 'web'", ["shop"], ["WEB", " ", None]),
        ("\"^c$\" not in ('web', 'app')", ["shop"], [" APP", "", None]),
        ("\"^c$\" = 'Aa' and \"^c$\" <> 'AA'", ["Aa", "Aa "], ["AA", "aa"]),
        ('"^c$" is null', ["", " ", None], ["web"]),
        ('not "^c$"', ["FALSE", "no", "0"], ["True", "Y", None]),
    ],
)
def test_conditions(door, condition, meet, do_not):
    segments = SegmentConditions.named({"in": parse_predicate(condition)})
    card = cards.card_of(
        cards.numbers("age", [], [500]),
        segments=segments,
        variants=[{"segment": "in", "characteristics": [cards.numbers("age", [], [600])]}],
    )
    frame = pl.DataFrame({"age": 30.0, "^c$": meet + do_not})
    assert door(card, frame)["score"] == [600] * len(meet) + [500] * len(do_not)
