from datetime import date

import pytest

from scorewright.core.errors import InputError
from scorewright.settings.project import load_project
from scorewright.tasks.inputs.tables import read_inputs
from support.sources import steps_run_directly  # noqa: F401

PROJECT = """
[applications]
path = "applications.csv"
id = "id"
date = "applied"
[label]
column = "bad"
[[history]]
name = "bureau"
path = "bureau/"
id = "id"
month = "month"
columns = ["used"]
"""


@pytest.mark.usefixtures("steps_run_directly")
@pytest.mark.parametrize("known", ['known_at = "loaded"', "lag_months = 2"])
def test_a_bad_cell_stops_only_the_months_that_know_it(tmp_path, known):
    (tmp_path / "applications.csv").write_text("id,applied,bad\n1,2024-06-03,0\n")
    (tmp_path / "bureau").mkdir()
    for month, used in ((4, "0.5"), (5, "disputed"), (9, "0.7")):
        row = f"1,2024-0{month},2024-{month + 2:02}-15,{used}"
        (tmp_path / f"bureau/2024-0{month}.csv").write_text(f"id,month,loaded,used\n{row}\n")
    (tmp_path / "project.toml").write_text(PROJECT + known)
    project = load_project(tmp_path / "project.toml")
    june = read_inputs(project, project.settings.history, date(2024, 6, 1))
    assert june["bureau"].read()["used"].drop_nulls().to_list() == [0.5]
    with pytest.raises(InputError, match="column 'used'"):
        read_inputs(project, project.settings.history, date(2024, 7, 1))
