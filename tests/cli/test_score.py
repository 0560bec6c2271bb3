import json
import subprocess
import sys
import zipfile

import polars as pl
import pytest

from scorewright.cli.main import main
from scorewright.core.card.characteristic import Bin, Characteristic
from scorewright.core.card.conditions import Missing, OneOf, Otherwise, Range
from scorewright.core.card.scaling import Scaling
from scorewright.intake import part
from scorewright.scoring.scorecard import Scorecard


def characteristic(name, kind, *bins):
    made = [Bin(condition=c, points=p, woe=0, rows=1, goods=1, bads=1) for c, p in bins]
    return Characteristic(name=name, kind=kind, bins=made)


def card(cut=30.0, held=("own", "01", "NA", "7"), names=("age", "home")):
    ranges = (Range(high=cut), 10), (Range(low=cut), 25), (Missing(), 4)
    groups = (OneOf(values=held), 500), (Otherwise(), 300), (Missing(), 100)
    return Scorecard(
        scaling=Scaling(points=600, odds=50, pdo=20),
        characteristics=(
            characteristic(names[0], "number", *ranges),
            characteristic(names[1], "category", *groups),
        ),
    )


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, *options, out="out.csv", using=None):
        (using or card()).save("card.json")
        (tmp_path / "in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        main(["score", "card.json", "in.csv", "--out", out, "--json", *options])
        return json.loads(capsys.readouterr().out)

    return run


def scores():
    return pl.read_csv("out.csv", columns=["score"])["score"].to_list()


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("29,own", 510),
        ("30, OWN ", 525),
        ("NA,own", 504),
        ("30,01", 525),
        ("30,1", 325),
        ("30,7.0", 525),
        ("30,NA", 525),
        ("30,null", 125),
        ("30,none", 325),
        (",", 104),
    ],
)
def test_a_row_scores_the_same_alone_and_in_a_batch(score, row, expected):
    score(f"age,home\n{row}\n")
    assert scores() == [expected]
    score(f"age,home\n45.5,X\n{row}\n")
    assert scores() == [325, expected]


def test_the_input_comes_back_as_it_was(score):
    found = score("id, HOME,Age,Score,input_score\n007,boat,1e2,a,b\n008,Own,29.50,c,d\n")
    written = pl.read_csv("out.csv", infer_schema=False)
    assert written.columns[:5] == ["id", "HOME", "Age", "input_input_Score", "input_score"]
    assert written.row(1)[:6] == ("008", "Own", "29.50", "c", "d", "510")
    assert float(written["pd"][1]) == pytest.approx(1 / (1 + 50 * 2 ** (-90 / 20)))
    assert found["renamed"] == {"Score": "input_input_Score"}
    assert found["otherwise"] == {"home": 1}


def test_counts_span_batches_and_a_second_pass(score, monkeypatch):
    monkeypatch.setattr(part, "_CELLS_PER_BATCH", 1)
    found = score("age,home\n" + "29,boat\n" * 900 + "29.9,own\n")
    assert (found["rows"], found["otherwise"]) == (901, {"home": 900})
    assert scores() == [310] * 900 + [510]


def test_a_flag_is_found_however_it_is_spelled(score):
    score("age,home\n1,TRUE\n1,1\n1,yes\n1,no\n", using=card(held=("true",)))
    assert scores() == [510, 510, 510, 310]


def test_a_percent_sign_is_not_guessed_for_a_card_of_fractions(score):
    text, fractions = "age,home\n12%,own\n30%,own\n", card(cut=0.3)
    assert "Set percent" in score(text, using=fractions)["error"]
    score(text, "--percent", "fraction", using=fractions)
    assert scores() == [510, 525]


def test_reading_settings_are_options(score):
    text = "age;home\n29,5;öwn\nunbekannt;öwn\n".encode("cp1252")
    assert "encoding" in score(text)["error"]
    score(text, "--encoding", "cp1252", "--missing", "unbekannt", using=card(held=("öwn",)))
    assert scores() == [510, 504]


def test_names_may_hold_anything(score):
    score("^x$,*\n30,own\n", using=card(names=("^x$", "*")), out="out.parquet")
    assert pl.read_parquet("out.parquet").row(0)[:3] == (30, "own", 525)


def test_a_bad_cell_leaves_the_earlier_output_alone(score, tmp_path):
    score("age,home\n30,own\n")
    assert "line 3, column 'age'" in score("age,home\n1,own\nold,own\n")["error"]
    assert scores() == [525]
    assert len(list(tmp_path.iterdir())) == 3


def test_an_input_is_never_overwritten(score, tmp_path):
    (tmp_path / "link.csv").symlink_to("in.csv")
    for out in ("in.csv", "link.csv", "card.json"):
        assert "never overwritten" in score("age,home\n30,own\n", out=out)["error"]


def test_a_workbook_holds_numbers_and_text_but_no_formula(score):
    score("id,age,home\n007,30,=1+1\n", out="out.xlsx")
    assert pl.read_excel("out.xlsx").row(0)[:4] == ("007", 30, "=1+1", 325)
    with zipfile.ZipFile("out.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")


def test_scoring_and_drafting_load_no_heavy_library(score):
    score("age,home,bad\n30,own,1\n20,own,0\n20,own,0\n")
    program = (
        "import sys; from scorewright.cli.main import main;"
        "assert not main(['score', 'card.json', 'in.csv', '--out', 'out.csv']);"
        "assert not {'prefect', 'great_expectations', 'sklearn', 'pandas'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
