# ruff: noqa: F811
import socket
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from scorewright.core.errors import InputError, SourceUnavailableError
from scorewright.intake.date_range import DateRange
from scorewright.runtime.step import _may_pass
from support.postgres import postgres  # noqa: F401
from support.prefect import prefect_server  # noqa: F401
from support.sources import rows_of, steps_run_directly  # noqa: F401

pytestmark = pytest.mark.services
PASSWORD = "p@ss/w:rd &%41é"
FEBRUARY = DateRange(column="Month", first=date(2024, 2, 1), last=date(2024, 2, 1))


@pytest.fixture(scope="module")
def execute(postgres):
    import psycopg

    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"create role reader login password '{PASSWORD}'")
        connection.execute("grant pg_read_all_data, pg_write_all_data to reader")
        connection.execute("alter role reader set timezone = 'Asia/Tokyo'")
        yield connection.execute


@pytest.fixture
def url(postgres, execute):
    return f"postgresql://reader@127.0.0.1:{urlsplit(postgres).port}/postgres"


@pytest.fixture
def fetch(url, tmp_path, monkeypatch, steps_run_directly):
    monkeypatch.setenv("LOANS_PASSWORD", PASSWORD)
    given = {"url": url, "password_env": "LOANS_PASSWORD"}
    return lambda query, **options: rows_of(tmp_path, query=query, **given | options)


def test_each_type_keeps_its_value(fetch, execute):
    execute("create type tenure as enum ('own')")
    key, uuid = "123456789012345678901", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    expected = {
        "0.30::numeric(5, 2)": 0.3,
        "0.3::real": 0.3,
        "'NaN'::numeric": None,
        "12.5::money": 12.5,
        "9007199254740993": 9007199254740993,
        "true": True,
        f"'{uuid}'::uuid": uuid,
        "'007'::char(5)": "007",
        "'own'::tenure": "own",
        "'借家'": "借家",
        "date '2024-01-31'": date(2024, 1, 31),
        "date 'infinity'": None,
        "timestamp '2024-01-31 23:30'": date(2024, 1, 31),
        "timestamptz '2024-01-31 23:30+00'": date(2024, 2, 1),  # In Tokyo.
    }
    columns = ", ".join(f'{value} as "c""{n}%"' for n, value in enumerate(expected))
    found = fetch(f"select {columns}, {key}.00 as id; -- done", roles={"id": "key"})
    assert found == [(*expected.values(), key)]


def test_a_table_gives_what_its_csv_export_gives(fetch, execute, tmp_path):
    execute(
        "create table exported as select 40817810099910000000 + n as id, md5(n::text)::uuid who, "
        "timestamptz '2024-01-31 14:30+00' + n * interval '1 hour' as day, '0' || n as branch, "
        "nullif(n, 1) / 4.0 as ratio, 1e21 + n as card from generate_series(0, 2) as n"
    )
    execute("set timezone = 'Asia/Tokyo'")
    with execute("select 1").copy("copy exported to stdout (format csv, header)") as rows:
        (tmp_path / "a.csv").write_bytes(b"".join(rows))
    given = {"roles": {"id": "key", "who": "key", "day": "date"}, "text": ["card"]}
    assert fetch("select * from exported", **given) == rows_of(tmp_path, path="a.csv", **given)


def test_rows_come_in_one_order_unless_the_query_gives_its_own(fetch, execute):
    execute("create table shuffled as select generate_series(1, 3) as n")
    execute("update shuffled set n = 1 where n = 1")
    assert execute("select n from shuffled").fetchall() == [(2,), (3,), (1,)]
    assert fetch("select n, max(n) over (order by n desc) from shuffled")[0] == (1, 3)
    assert fetch("select n from shuffled order by n desc") == [(3,), (2,), (1,)]


@pytest.mark.parametrize(
    "month",
    ["day", "day::timestamptz", "to_char(day, 'YYYYMM')::int", "to_char(day, 'YYYY-MM')"],
)
def test_the_server_works_on_the_needed_months_alone(fetch, month):
    # The rows of other months would divide by zero.
    query = f"""
        select {month} as month, 1 / n as n
        from (values (date '2024-01-31', 0), ('2024-02-01', 1), ('2024-03-01', 0), (null, 1))
            as dated(day, n)
    """
    found = fetch(query, roles={"Month": "date"}, date_range=FEBRUARY)
    assert found == [(date(2024, 2, 1), 1), (None, 1)]


def test_a_span_with_no_rows_prunes_nothing(fetch):
    found = fetch("select date '2020-01-01' as month", roles={"Month": "date"}, date_range=FEBRUARY)
    assert found == [(date(2020, 1, 1),)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select * from nowhere", '"nowhere" does not exist'),
        ("select from where", "syntax error"),
        ("select 1; select 2", "one SELECT"),
        ("select 1 as x, 2 as x", "same name"),
        ("select nextval('counter')", "failed"),
        ("select x::int from (values ('1'), ('secret')) as v(x)", "failed as it ran"),
    ],
)
def test_bad_sql_is_bad_input(fetch, execute, query, message):
    execute("create sequence if not exists counter")
    with pytest.raises(InputError, match=message) as caught:
        fetch(query)
    assert "secret" not in str(caught.value)


def test_a_wrong_password_is_bad_input(fetch, monkeypatch):
    monkeypatch.setenv("LOANS_PASSWORD", "hunter2")
    with pytest.raises(SourceUnavailableError, match="password authentication failed") as caught:
        fetch("select 1")
    assert "hunter2" not in str(caught.value)
    with pytest.raises(InputError, match="URI") as caught:
        fetch("select 1", url="postgresql://reader@[127.0.0.1/loans")
    assert "hunter2" not in str(caught.value)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert fetch("select 1", password_env=None) == [(1,)]


def test_a_server_that_is_down_or_breaks_off_is_retried(fetch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(SourceUnavailableError, match="cannot be reached") as down:
            fetch("select 1", url=f"postgresql://reader@127.0.0.1:{deaf.getsockname()[1]}/loans")
    with pytest.raises(SourceUnavailableError, match="broke off") as broken:
        fetch("select pg_terminate_backend(pg_backend_pid())")
    assert _may_pass(down.value)
    assert _may_pass(broken.value)


def test_develop_takes_a_prefect_secret_and_records_it_nowhere(
    url, execute, tmp_path, prefect_server
):
    from prefect.blocks.system import Secret

    from scorewright import flows

    execute(
        "create table loans as select n as id, n % 50 as income, (n * 7 % 61 > n % 50 + 25) as bad "
        "from generate_series(1, 600) as n"
    )
    Secret(value=PASSWORD).save("loans-password", overwrite=True)
    (tmp_path / "p.toml").write_text(
        f'[applications]\nurl = "{url}"\nquery = "select * from loans"\nid = "id"\n'
        'password_secret = "loans-password"\n[label]\ncolumn = "bad"\nbad = [true]\n'
        "good = [false]\n[challengers]\nenabled = false\n"
    )
    assert list(flows.develop(tmp_path / "p.toml").characteristics) == ["income"]
    home = Path(prefect_server["PREFECT_HOME"])
    written = [file for folder in (tmp_path, home) for file in folder.rglob("*") if file.is_file()]
    assert {"manifest.json", "report.html"} <= {file.name for file in written}
    assert any(file.suffix == ".db" for file in written)
    for spelling in (b"p@ss/w", b"p%40ss"):
        assert [file for file in written if spelling in file.read_bytes()] == []
