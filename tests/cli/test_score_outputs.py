import json

import polars as pl
import pytest

from scorewright.cli.main import main
from support import cards


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cards.plain_card(policy=cards.policy("channel = 'NA' or staff = true")).save("card.json")
    rows = ["age,home,channel,staff,grade", "30,rent,NA,no,x", "30,rent,web,no,y", "-1,boat,,yes,z"]
    (tmp_path / "in.csv").write_text("\n".join(rows))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_the_policy_reasons_and_points_are_added(kind):
    assert not main(["score", "card.json", "in.csv", f"--out=out.{kind}", "--reasons", "--points"])
    out = getattr(pl, f"read_{kind}")(f"out.{kind}")
    shown = [
        "input_grade",
        "score",
        "grade",
        "decision",
        "limit",
        "reason_1",
        "reason_2",
        "points_age",
    ]
    assert out.select(shown).rows() == [
        ("x", 532, "A'", "decline", None, "home", None, 525),
        ("y", 532, "A'", "approve", 5000, "home", None, 525),
        ("z", 493, "C", "decline", None, "age", "home", 490),
    ]


def test_reasons_and_points_come_only_on_request():
    main(["score", "card.json", "in.csv", "--out", "out.csv"])
    assert pl.read_csv("out.csv").columns[5:] == [
        "score",
        "pd",
        "grade",
        "decision",
        "limit",
        "price",
    ]


@pytest.mark.parametrize("words", ["in.csv", "--out=out.csv", "in.csv --month=2024-01"])
def test_a_file_and_a_month_are_not_mixed(words, capsys):
    assert main(["score", "card.json", *words.split(), "--json"]) == 2
    assert "--month" in json.loads(capsys.readouterr().out)["error"]
