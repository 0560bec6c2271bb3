import re

import pytest

from scorewright.core.errors import InputError
from scorewright.settings.project import load_project

APPLICATIONS = '[applications]\npath = "a.csv"\nid = "id"\n'
COLUMN = APPLICATIONS + '[label]\ncolumn = "y"\n'
PERFORMANCE = APPLICATIONS + '[performance]\npath = "p"\nid = "id"\nmonth = "m"\ndpd = "d"\n'
HISTORY = 'name = "h"\npath = "h"\ncustomer = "c"\nmonth = "m"\ncolumns = ["x"]\n'


def load(tmp_path, text):
    (tmp_path / "loans.toml").write_text(text, encoding="utf-8", newline="")
    return load_project(tmp_path / "loans.toml")


def test_defaults_and_paths_follow_the_file(tmp_path):
    project = load(tmp_path, "\N{BYTE ORDER MARK}" + COLUMN.replace("\n", "\r\n"))
    assert (project.name, project.workspace) == ("loans", tmp_path / "workspace")
    assert (project.settings.split.validation, project.settings.card.pdo) == (0.4, 20)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            COLUMN + "[split]\nvalidaton = 0.3",
            "[split] validaton: unknown setting. Did you mean 'validation'?",
        ),
        (COLUMN + "[feature]\nuse = []", "feature: unknown setting. Did you mean 'features'?"),
        (COLUMN + "pdo = 40", "It belongs under [card]."),
        (COLUMN + 'kind = "fraud"', "It belongs at the top of the file"),
        (
            COLUMN + "[card.characteristics.age]\ncutz = [1]",
            "[card.characteristics.age] cutz: unknown setting. Did you mean 'cuts'?",
        ),
        (COLUMN + "[card.characteristics.age]\ncuts = [20, 10]", "cuts must rise"),
        (COLUMN + 'bad = "x"', "[label] bad: should be a list"),
        (COLUMN + "[history]\n" + HISTORY, "double brackets"),
        (COLUMN + "[[history]]\n" + HISTORY, "[[history]] needs [applications] date"),
        (COLUMN + "window = 12", "window needs event_date"),
        (COLUMN + 'event_date = "e"', "event_date needs observed_until"),
        (COLUMN + "bad_dpd = 60", "bad_dpd has no use"),
        (
            PERFORMANCE + "[label]\nwindow = 0",
            "[label] window: should be 'auto', or should be greater than 0.",
        ),
        (PERFORMANCE + "[label]\nbad_dpd = 30\ngood_dpd = 30", "good_dpd (30) must be below"),
        (PERFORMANCE + 'observed_until = "2024-13"', "'2024-13' is not a month"),
        (PERFORMANCE + '[label]\ncolumn = "y"', "this file has [performance] and [label] column"),
        (PERFORMANCE.replace('dpd = "d"', ""), "[performance] dpd: this setting is required"),
        (APPLICATIONS, "give one way to label"),
        ("[applications", "is not TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"(?s)loans.toml.*{re.escape(message)}"):
        load(tmp_path, text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.toml: cannot read"):
        load_project(tmp_path / "none.toml")


def test_the_good_limit_stays_below_a_low_bad_threshold(tmp_path):
    label = load(tmp_path, PERFORMANCE + "[label]\nbad_dpd = 30").settings.label
    assert (label.good_limit(30), label.good_limit(90)) == (29, 30)
