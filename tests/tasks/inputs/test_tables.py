# ruff: noqa: F811
from datetime import date

import pytest

from scorewright.core.errors import InputError
from scorewright.intake.cells import ColumnSpec
from scorewright.settings.project import load_project
from scorewright.tasks.inputs.tables import read_inputs
from support.sources import steps_run_directly  # noqa: F401

PROJECT = """
[applications]
path = 'applied\\*.csv'
id = "id"
date = "on"
[performance]
path = "paid"
id = "id"
month = "on"
dpd = "x"
"""
JANUARY, FEBRUARY = date(2024, 1, 1), date(2024, 2, 1)


@pytest.fixture
def inputs(tmp_path, steps_run_directly):
    def read(files, **options):
        for name, rows in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text("\n".join(["id,on,x", *rows]), encoding="utf-8")
        (tmp_path / "p.toml").write_text(PROJECT)
        return read_inputs(load_project(tmp_path / "p.toml"), (), **options)

    return read


@pytest.mark.parametrize(
    ("applied", "paid", "expected"),
    [
        (["007", "010"], ["7", "10", "99"], ["007", "010", "99"]),
        (["7", "10"], ["007", "010", "099"], ["7", "10", "99"]),
        (["007", "A1"], ["007", "7", "7.0", "A1"], ["007", "007", "007", "A1"]),
        (["007", "07", "08"], ["7", "8"], [7, 8]),
    ],
)
def test_keys_match_apart_from_leading_zeros_unless_these_matter(inputs, applied, paid, expected):
    keys = {"applied/a.csv": applied, "paid/a.csv": paid}
    found = inputs({name: [f"{key},2024-01,0" for key in own] for name, own in keys.items()})
    assert found["performance"].read()["id"].to_list() == expected
    assert any("leading zeros" in note for note in found.notes) == (expected != [7, 8])


def test_later_partitions_are_skipped_only_if_names_tell_the_truth(inputs):
    files = {
        "applied/2024-01.csv": ["1,2024-01-05,0"],
        "applied/2024-02.csv": ["2,2024-02-05,0"],
        "paid/2024-01.csv": ["1,2023-12,0"],  # Named after the month in which it came.
        "paid/2024-02.csv": ["1,2024-01,0"],
    }
    found = inputs(files, last=JANUARY)
    assert (found["applications"].rows, found["performance"].rows) == (1, 2)


def test_a_later_month_is_read_as_the_card_has_its_column(inputs):
    def read(cell, need):
        files = {"applied/a.csv": [f"1,1 Feb 2024,{cell}"], "paid/a.csv": ["1,202402,0"]}
        return inputs(files, specs={"applications": {"x": need}})["applications"].read().row(0)[1:3]

    assert read(" OWN.", ColumnSpec("category", ("own",))) == (FEBRUARY, "own")
    assert read("012", ColumnSpec("number")) == (FEBRUARY, 12)
    with pytest.raises(InputError, match="Set percent"):
        read("12%", ColumnSpec("number", may_be_fraction=True))
