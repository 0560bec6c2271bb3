import polars as pl
import pytest

from scorewright.core.errors import InputError
from scorewright.settings.project import load_project
from scorewright.synthetic import generate_portfolio, write_demo


def test_the_files_hold_the_generated_tables_when_made_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("scorewright.synthetic.portfolio.PIECE", 400)
    write_demo(tmp_path, 1_000, seed=3)
    made = generate_portfolio(1_000, seed=3)
    applications = pl.read_csv(tmp_path / "applications.csv", schema=made.applications.schema)
    assert applications.equals(made.applications)
    assert applications["application_id"].is_unique().all()
    assert not made.bureau.select("customer_id", "month").is_duplicated().any()
    for name in ("bureau", "enquiries", "truth"):
        assert pl.read_parquet(tmp_path / f"{name}.parquet").equals(getattr(made, name))
    performance = pl.read_parquet(tmp_path / "performance", hive_schema={"month": pl.String})
    performance = performance.with_columns(pl.col("month").str.to_date("%Y-%m"))
    key = "application_id", "month"
    assert performance[made.performance.columns].sort(key).equals(made.performance.sort(key))


def test_each_project_file_loads(tmp_path):
    assert write_demo(tmp_path, 50) == tmp_path / "project.toml"
    kinds = {load_project(file).settings.kind for file in tmp_path.glob("*.toml")}
    assert kinds == {"application", "behaviour", "collection"}


def test_a_second_demo_replaces_the_tables_and_keeps_an_edited_project(tmp_path):
    project = write_demo(tmp_path, 300)
    project.write_text("# edited")
    write_demo(tmp_path, 100)
    assert project.read_text() == "# edited"
    assert pl.read_parquet(tmp_path / "performance")["application_id"].max() <= 100


def test_a_users_own_files_are_never_overwritten(tmp_path):
    (tmp_path / "applications.csv").write_text("mine")
    with pytest.raises(InputError, match="would overwrite"):
        write_demo(tmp_path, 100)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
