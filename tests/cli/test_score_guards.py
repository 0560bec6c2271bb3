import csv
import json
import zipfile
from pathlib import Path

import polars as pl
import pytest

from scorewright.cli.main import main
from scorewright.export.spreadsheets import csv_bytes, workbook_bytes
from support.feeds import applicants, fitted_card

BATCH = applicants(300, seed=1)
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1,1)", "\t=1", "\r=1", " =1", "-A1", "-1e5+A1", "-1\n=1"]
PLAIN = ["-5", "+3.2", "-1e-5", "-1,5", "-1,234.50", "-1 234,5", "-.5", "-12%", "-€5", "a=b", "'x"]


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fitted_card().save("card.json")

    def run(table, *options, out="out.csv"):
        table.write_parquet("in.parquet")
        code = main(["score", "card.json", "in.parquet", "--out", out, *options])
        printed = capsys.readouterr()
        return code, json.loads(printed.out) if "--json" in options else printed.out + printed.err

    return run


def test_a_broken_feed_writes_nothing_unless_forced(score, tmp_path):
    assert score(BATCH, "--json")[1]["warnings"] == []
    before, broken = Path("out.csv").read_bytes(), BATCH.with_columns(debt=0.0)
    code, said = score(broken)
    assert (code, "'debt' is stuck" in said) == (2, True)
    assert (Path("out.csv").read_bytes(), len(list(tmp_path.iterdir()))) == (before, 3)
    assert "Passed by --force: 'debt' is stuck" in score(broken, "--force")[1]
    assert len(score(broken, "--force", "--json")[1]["forced"]) == 1
    assert pl.read_csv("out.csv")["debt"].max() == 0


def test_a_lesser_shift_is_scored_with_a_warning(score):
    shifted = BATCH.with_columns(pl.col("debt") * 1.3)
    assert "Warning: 'debt' has shifted" in score(shifted)[1]
    code, found = score(shifted, "--json")
    assert (code, len(found["warnings"]), found["forced"]) == (0, 1, [])


@pytest.mark.parametrize(("out", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_no_cell_starts_a_formula_and_numbers_stay(score, out, separator, dtype):
    cells = pl.Series("=note", FORMULAS + PLAIN, dtype)
    table = BATCH.head(len(cells)).with_columns(cells, pl.lit(-1).alias("'=note"))
    assert score(table, "--json", out=out)[1]["guarded_cells"] == len(FORMULAS) + 1
    with Path(out).open(newline="", encoding="utf-8") as file:
        written = [row[BATCH.width] for row in csv.reader(file, delimiter=separator)]
    assert written == ["''=note", *(f"'{each}" for each in FORMULAS), *PLAIN]
    assert score(table, "--json", out="out.parquet")[1]["guarded_cells"] == 0
    assert pl.read_parquet("out.parquet")["=note"].to_list() == FORMULAS + PLAIN


def test_an_export_guards_its_csv_alike():
    assert csv_bytes(pl.DataFrame({"@a": ["=1", "+3.2", None]})) == b"'@a\n'=1\n+3.2\n\n"


@pytest.mark.parametrize("text", ["<r>a & b</r>", "<r><t>a</t></r><f>1+1</f><r></r>", "{=1+1}"])
def test_markup_stays_text_in_every_workbook(score, text):
    table = BATCH.head(1).with_columns(pl.lit(text).alias(text))
    score(table, out="scored.xlsx")
    Path("export.xlsx").write_bytes(workbook_bytes({"Points": table}))
    for file in ("scored.xlsx", "export.xlsx"):
        assert pl.read_excel(file)[text].to_list() == [text]
        with zipfile.ZipFile(file) as book:
            assert not any(b"<f>" in book.read(name) for name in book.namelist())
