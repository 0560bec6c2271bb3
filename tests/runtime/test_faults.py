import errno
import os
import resource
import time
from contextlib import contextmanager

import polars as pl
import pytest

from scorewright.core.errors import InputError
from scorewright.runtime.faults import in_use, room_reported
from scorewright.sql.database import Database
from scorewright.storage.table import Table
from scorewright.storage.workspace import Workspace


def test_drafts_are_swept_only_when_no_run_is_under_way(tmp_path):
    workspace = Workspace(root=tmp_path)
    draft, finished = workspace.runs / ".draft-1", workspace.runs / "1"
    with in_use(workspace):
        draft.mkdir(parents=True)
        finished.mkdir()
        with in_use(workspace):
            assert draft.exists()
    with in_use(workspace):
        assert list(workspace.runs.iterdir()) == [finished]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def with_polars(path):
    Table.write(pl.DataFrame({"x": pl.int_range(500_000, eager=True).hash()}), path)


def with_duckdb(path):
    with Database() as db:
        db.write("select hash(range) from range(500000)", path)


def blaming_the_input(path):
    try:
        with_duckdb(path)
    except Exception:
        raise InputError("The query fails.") from None


@pytest.mark.parametrize("write", [with_polars, with_duckdb, blaming_the_input])
def test_each_librarys_lack_of_room_is_the_same_error(tmp_path, write):
    with (
        pytest.raises(OSError, match="Make room") as caught,
        room_reported(Workspace(root=tmp_path)),
        files_limited_to(1_000_000),
    ):
        write(tmp_path / "table.parquet")
    assert caught.value.errno == errno.EFBIG


def test_other_errors_pass_unchanged(tmp_path):
    with pytest.raises(FileNotFoundError), room_reported(Workspace(root=tmp_path)):
        (tmp_path / "absent").read_text()


def test_rows_that_broke_a_contract_are_pruned_like_steps(tmp_path):
    workspace = Workspace(root=tmp_path)
    for days in (13, 15):
        folder = workspace.breaches / str(days)
        folder.mkdir(parents=True)
        (folder / "1-applications.parquet").touch()
        os.utime(folder, (time.time() - days * 86_400,) * 2)
    with in_use(workspace):
        assert [folder.name for folder in workspace.breaches.iterdir()] == ["13"]
