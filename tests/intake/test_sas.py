import sys
from datetime import date, datetime

import polars as pl
import pyreadstat
import pytest

from scorewright.core.errors import InputError
from scorewright.intake import part
from support.sources import rows_of, steps_run_directly  # noqa: F401

pytestmark = pytest.mark.usefixtures("steps_run_directly")


@pytest.fixture
def saved(tmp_path):
    def save(columns, **options):
        frame = pl.DataFrame(columns, strict=False)
        pyreadstat.write_sas7bdat(frame, tmp_path / "a.sas7bdat", **options)
        return tmp_path / "a.sas7bdat"

    return save


@pytest.mark.parametrize("packing", [{}, {"compress": True}, {"row_compress": True}])
def test_dates_text_and_blanks(saved, tmp_path, packing):
    columns = {
        "code": ["007", ""],
        "town": ["Zürich", "東京"],
        "born": [date(1959, 12, 31), None],
        "seen": [datetime(1959, 12, 31, 23), datetime(2011, 12, 31, 23)],
        "month": [18_962.0, None],
        "amount": [18_962.0, 0.3],
    }
    saved(columns, variable_format={"month": "MONYY7.", "amount": "DOLLAR12.2"}, **packing)
    assert rows_of(tmp_path, path="a.sas7bdat") == [
        ("007", "Zürich", date(1959, 12, 31), date(1959, 12, 31), date(2011, 12, 1), 18_962),
        (None, "東京", None, date(2011, 12, 31), None, 0.3),
    ]


def test_special_missing_values_are_missing(saved, tmp_path):
    saved({"x": pl.Series([1.5, "A", "_"], dtype=pl.Object)}, missing_user_values={"x": ["A", "_"]})
    assert rows_of(tmp_path, path="a.sas7bdat") == [(1.5,), (None,), (None,)]


def test_chunks_join_up_and_whole_keys_are_integers(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(part, "_CELLS_PER_BATCH", 1)
    saved({"id": [float(n) for n in range(2_500)], "late": [None] * 2_499 + [0.5]})
    found = rows_of(tmp_path, {"id": "key"}, path="a.sas7bdat")
    assert [str(key) for key, _ in found] == [str(n) for n in range(2_500)]
    assert found[-1][1] == 0.5


def test_a_file_that_names_the_wrong_encoding(saved, tmp_path):
    file = saved({"town": ["Z_rich"]})
    file.write_bytes(file.read_bytes().replace(b"Z_rich", "Zürich".encode("cp1252")))
    with pytest.raises(InputError, match="Set encoding"):
        rows_of(tmp_path, path=file.name)
    assert rows_of(tmp_path, path=file.name, encoding="cp1252") == [("Zürich",)]


@pytest.mark.parametrize("content", [b"", b"id,x\n1,2\n", bytes(range(256)) * 40])
def test_a_file_that_is_not_sas(tmp_path, content):
    (tmp_path / "a.sas7bdat").write_bytes(content)
    with pytest.raises(InputError, match="not a SAS data set"):
        rows_of(tmp_path, path="a.sas7bdat")


def test_a_cut_file_and_an_absent_library(saved, tmp_path, monkeypatch):
    file = saved({"x": [1.0] * 5_000})
    file.write_bytes(file.read_bytes()[:-9_000])
    with pytest.raises(InputError, match="cut short"):
        rows_of(tmp_path, path=file.name)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"scorewright\[sas\]"):
        rows_of(tmp_path, path=file.name)
