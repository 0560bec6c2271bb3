# ruff: noqa: F811
import re
from urllib.parse import urlsplit

import polars as pl
import pytest

from support.placed import PROJECT, developed, lender, monitored, plain
from support.postgres import postgres  # noqa: F401

pytestmark = [pytest.mark.services, pytest.mark.usefixtures("prefect_server")]


def test_a_lender_in_postgres_is_developed_and_monitored_as_from_files(
    postgres, tmp_path_factory, monkeypatch
):
    base = tmp_path_factory.getbasetemp()
    _, files, figures = plain(base)
    folder = lender(base)
    tables = {
        "applications": pl.read_csv(folder / "applications.csv", try_parse_dates=True),
        "performance": pl.read_parquet(folder / "performance", hive_partitioning=True),
        "bureau": pl.read_parquet(folder / "bureau.parquet"),
    }
    for name, rows in tables.items():
        rows.write_database(name, postgres, engine="adbc")
    project = folder / "postgres.toml"
    password = urlsplit(postgres).password
    monkeypatch.setenv("LOANS_PASSWORD", password)
    url = postgres.replace(f":{password}", "")
    queried = rf'url = "{url}"\npassword_env = "LOANS_PASSWORD"\nquery = "select * from \1"'
    project.write_text('workspace = "postgres"\n' + re.sub(r'path = "(\w+).*', queried, PROJECT))

    run, found = developed(project)
    assert found["card.json"] == files["card.json"]
    assert found["scores.parquet"] == files["scores.parquet"]
    assert monitored(project, run.folder) == figures
