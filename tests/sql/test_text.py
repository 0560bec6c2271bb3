import polars as pl
import pytest

from scorewright.sql.database import Database
from scorewright.sql.text import query
from scorewright.storage.table import Table


def test_any_name_and_any_path_reach_sql_whole(tmp_path):
    name = 'a"; drop table x; --{{ b }}$c'
    folder = tmp_path / "it's [1] k=v"
    folder.mkdir()
    table = Table.write(pl.DataFrame({name: ["x", "x", "y"]}), folder / "t.parquet")
    with Database(applications=table) as db:
        written = db.write(query("sample/codes", column=name), folder / "out's.parquet")
    assert written.read()["value"].to_list() == ["x", "y"]


def test_a_template_refuses_plain_text():
    with pytest.raises(TypeError, match="Bind other values"):
        query("sample/try_condition", condition="1 = 1")
