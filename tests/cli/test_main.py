import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from scorewright.cli.main import COMMANDS, main
from support.projects import QUICK, labelled_project, loans

KEYED = loans(300).with_row_index("key").with_columns(on=pl.lit("2024-02-01"))


def test_json_is_all_that_standard_output_holds(tmp_path, capsys, prefect_server):
    assert main(["develop", str(labelled_project(tmp_path, loans())), "--json"]) == 0
    printed = capsys.readouterr()
    summary = json.loads(printed.out)
    assert summary == json.loads((Path(summary["run_dir"]) / "summary.json").read_text())
    assert set(summary["metrics"]) == {"development", "validation", "oot"}
    assert "Bin and fit the card" in printed.err


def cell(column, value):
    return KEYED.with_columns(KEYED[column].clone().scatter(7, value))


@pytest.mark.parametrize(
    ("frame", "roles", "words"),
    [
        (KEYED, 'id = "kye"', ["loans.csv", "'kye'", "Did you mean 'key'"]),
        (KEYED, 'idd = "key"', ["project.toml", "idd", "Did you mean 'id'"]),
        (cell("key", 8), 'id = "key"', ["loans.csv", "key", "2 rows"]),
        (cell("on", "2024-02-30"), 'date = "on"', ["loans.csv", "'on'", "2024-02-30"]),
        (cell("on", "soon"), 'date = "on"', ["loans.csv", "'on'", "soon"]),
        (cell("debt", -1), 'weight = "debt"', ["debt", "1 row"]),
        (KEYED.with_columns(bad=0), "", ["'bad'", "no bads"]),
        (None, "", ["loans.csv"]),
    ],
)
def test_bad_input_is_one_message_and_no_run(tmp_path, capsys, prefect_server, frame, roles, words):
    project = labelled_project(tmp_path, KEYED if frame is None else frame, roles, QUICK)
    if frame is None:
        (tmp_path / "loans.csv").unlink()
    assert main(["develop", str(project)]) == 2
    printed = capsys.readouterr()
    message = printed.err.partition("scorewright: ")[2]
    assert [word for word in words if word not in message] == []
    assert "Traceback" not in printed.err
    assert printed.out == ""
    assert list(tmp_path.glob("workspace/runs/*")) == []


def test_no_commands_help_loads_prefect_or_great_expectations():
    script = f"""
import contextlib, sys
from scorewright.cli.main import main
for command in {list(COMMANDS)}:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
print("loaded:", sorted({{"prefect", "great_expectations", "sklearn"}} & set(sys.modules)))
"""
    shown = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert shown.stdout.count("usage: scorewright") == len(COMMANDS), shown.stderr
    assert shown.stdout.endswith("loaded: []\n")
