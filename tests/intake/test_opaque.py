from datetime import time, timedelta

import polars as pl
import pytest

from scorewright.core.errors import InputError
from scorewright.intake.cells import ColumnSpec
from scorewright.intake.files import find_files, open_files
from scorewright.intake.reader import Reader
from scorewright.settings.sources import FileFormat, Source
from scorewright.tasks.features.candidates import choose_candidates
from scorewright.tasks.inputs.application_columns import named_column
from scorewright.tasks.inputs.reading import read_source
from support.sources import steps_run_directly  # noqa: F401


def read_columns(path, form, specs):
    return Reader(open_files(find_files(str(path), path.parent), form), form, specs).read(list)


@pytest.mark.usefixtures("steps_run_directly")
@pytest.mark.parametrize("value", [timedelta(2), time(10), b"1", [1], {"a": 1}])
def test_other_types_are_carried_along_and_refused_where_they_are_used(tmp_path, value):
    pl.DataFrame({"x": [value]}).write_parquet(tmp_path / "a.parquet")
    for reading in ("number", "category", "date"):
        with pytest.raises(InputError, match=r"a\.parquet: column 'x' (is of type|holds lists)"):
            read_columns(tmp_path / "a.parquet", FileFormat(), {"x": ColumnSpec(reading)})
    table = read_source("a", Source(path="a.parquet"), tmp_path, {}).table
    assert table.read()["x"].to_list() == [value]
    with pytest.raises(InputError, match="column 'x' is of type"):
        choose_candidates(table, table, ["x"], exempt=["x"])
    with pytest.raises(InputError, match="column 'x' is of type"):
        named_column(table, "x", "[portfolio] by")


def test_durations_in_one_file_and_numbers_in_another_are_refused(tmp_path):
    for name, value in (("a", 2), ("b", timedelta(2))):
        pl.DataFrame({"x": [value]}).write_parquet(tmp_path / f"{name}.parquet")
    with pytest.raises(InputError, match=r"b\.parquet: column 'x' is of type Duration"):
        read_columns(tmp_path, FileFormat(), {"x": ColumnSpec()})
