"""A source is the same through `query` as through `path`."""

from datetime import date, datetime, timedelta
from uuid import UUID

import duckdb
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from scorewright.core.errors import InputError
from scorewright.intake.date_range import DateRange
from scorewright.settings.sources import Source
from scorewright.tasks.inputs.keys import with_matching_keys
from scorewright.tasks.inputs.reading import read_source
from support.sources import rows_of, steps_run_directly  # noqa: F401

pytestmark = pytest.mark.usefixtures("steps_run_directly")
ROLES = {"id": "key", "day": "date"}
KEYS = [
    ["40817810099910000001", "40817810099910000002"],
    ["9007199254740993", "9007199254740995"],
    ["007", "8"],
    ["12e3", "1e5", "+44"],
    ["1.10", "1.1"],
]
DAYS = [
    ["2024-01-31T21:30:00-05:00", "2024-02-01T00:30:00+09:00"],
    ["31/01/2024", "01/02/2024"],
    ["01/31/2024 11:30 PM", "02/01/2024 12:05 AM"],
    ["202401", "202402"],
    ["Jan-2024", "Feb-2024"],
]
CELLS = [
    *KEYS,
    *DAYS,
    ["1", "2", "NA", "", "n/a", "?"],
    ["1,5", "1.234,5", "7"],
    ["1,234", "12"],
    ["$12", "(3)", "$1,200.50"],
    ["12%", "7.5%"],
    ["own", "OWN ", "rent", "none", "NA"],
    ["yes", "no"],
    ["TRUE", "false", "NA"],
    ["1", "2", "3", "4", "5", "6", "7", "8", "9", "disputed"],
    ["10:30:00", "11:00:00"],
    [""],
]
QUERIES = [
    "select * from '{}'",
    "select id, day, x, y from '{}' where x is null or x is not null or day is null",
    "with a as (select id as k, * exclude (id) from '{}') select k as id, day, x, y from a",
    "select a.* from '{}' as a join (select 1 as one) on true",
]


def column_of(families):
    return st.sampled_from(families).flatmap(
        lambda cells: st.lists(st.sampled_from(cells), min_size=6, max_size=6)
    )


def outcome(folder, date_range=None, **source):
    try:
        return read_source("a", Source(**source), folder, ROLES, date_range=date_range).table.read()
    except InputError as error:
        return str(error).partition("column '")[2][:1]


@settings(
    derandomize=True,
    deadline=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    table=st.fixed_dictionaries(
        {
            "id": column_of(KEYS),
            "day": column_of(DAYS),
            "x": column_of(CELLS),
            "y": column_of(CELLS),
        }
    ),
    separator=st.sampled_from([",", ";", None]),
    query=st.sampled_from(QUERIES),
    form=st.sampled_from([{}, {"text": ["x"]}, {"missing": ["disputed"]}, {"percent": "fraction"}]),
)
def test_a_query_reads_a_file_as_its_path_does(tmp_path, table, separator, query, form):
    name, frame = "a.csv" if separator else "a.parquet", pl.DataFrame(table)["id", "day", "x", "y"]
    if separator:
        frame.write_csv(tmp_path / name, separator=separator)
    else:
        frame.write_parquet(tmp_path / name)
    by_path = outcome(tmp_path, path=name, **form)
    by_query = outcome(tmp_path, query=query.format(name), **form)
    if isinstance(by_path, str):
        assert by_query == by_path != ""
    else:
        assert_frame_equal(by_query, by_path)


def test_parquet_types_and_folders_are_the_same_too(tmp_path):
    evening = pl.Series([datetime(2024, 1, 31, 21, 30)]).dt.replace_time_zone("America/New_York")
    for branch, amount in (("01", 1), ("02", 1.5)):
        (tmp_path / f"t/branch={branch}").mkdir(parents=True)
        frame = pl.DataFrame({"id": "7", "day": evening, "x": amount, "wait": timedelta(-2)})
        frame.write_parquet(tmp_path / f"t/branch={branch}/a.parquet")
    found = outcome(tmp_path, query="from 't/*/*.parquet' where x > 0")
    assert_frame_equal(found, outcome(tmp_path, path="t"))
    assert found.row(1) == ("7", date(2024, 1, 31), 1.5, timedelta(-2), "02", 1)


FILE = """id,day,month,income,rate,opened
40817810099910000001,2024-01-31T21:30:00-05:00,202401,NA,11.5%,Dec-2007
40817810099910000002,2024-01-31T09:15:00-05:00,202402,"1,200",7%,Jan-2008
"""


@pytest.mark.parametrize("table", ["'a.csv'", "read_csv('a.csv', header = true, quote = '\"')"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select income * 2 from {} where income > 1000", [2400]),
        ("select rate from {} where month >= 202402", [7]),
        ("select hour(day) from {} where day >= '2024-01-31' order by day", [9, 21]),
        ("select opened + 1 from {}", [date(2007, 12, 2), date(2008, 1, 2)]),
        ("select right(id, 1) from {}", ["1", "2"]),
        ("select replace(rate, '%', '')::double from {}", [11.5, 7]),
        ("select year(strptime(opened, '%b-%Y')) from {}", [2007, 2008]),
        ("select month from {} where income <> 'NA'", [202402]),
        ("select max(day) - min(day) from {}", [timedelta(hours=12, minutes=15)]),
        ("select sum(month) from {}", [404803]),
    ],
)
def test_a_query_computes_on_numbers_dates_and_text(tmp_path, table, query, expected):
    (tmp_path / "a.csv").write_text(FILE)
    assert [x for (x,) in rows_of(tmp_path, query=query.format(table), decimal=".")] == expected


def test_the_types_that_a_query_states_are_kept(tmp_path):
    (tmp_path / "a.csv").write_text("a;b;c\n1;1,234;NA\n2;2,500;3\n")
    query = "from read_csv('a.csv', delim = ';', decimal_separator = ',', types = {'a': 'text'})"
    assert rows_of(tmp_path, query=query) == [("1", 1.234, None), ("2", 2.5, 3)]
    assert rows_of(tmp_path, query="select a::text from 'a.csv'") == [("1",), ("2",)]


def test_a_joined_file_may_have_no_rows(tmp_path):
    (tmp_path / "a.csv").write_text("id,x\na,1\n")
    (tmp_path / "staff.csv").write_text("id,since\n")
    assert rows_of(tmp_path, query="from 'a.csv' anti join 'staff.csv' using (id)") == [("a", 1)]


@pytest.mark.parametrize("source", [{"path": "a.csv"}, {"query": "from 'a.csv' where x > 0"}])
def test_a_row_known_later_bears_on_no_type(tmp_path, source):
    rows = [f"{n},2024-03-01,2024-07-01,{n},own" for n in range(1, 9)]
    late = ["A7,2024-03-01,2024-07-02,disputed,OWN", "9,soon,2024-12-15,1.5,OWN"] * 5
    (tmp_path / "a.csv").write_text("\n".join(["id,day,loaded,x,home", *rows, *late]))
    date_range = DateRange(column="day", last=date(2024, 6, 1), known_at="loaded", grace_days=1)
    found = read_source(
        "a", Source(**source), tmp_path, ROLES | {"loaded": "date"}, date_range=date_range
    )
    expected = pl.DataFrame({"id": range(1, 9), "x": range(1, 9), "home": "own"})
    assert_frame_equal(found.table.read(["id", "x", "home"]).head(8), expected)


@pytest.mark.parametrize("source", [{"path": "a.parquet"}, {"query": "from 'a.parquet'"}])
def test_uuid_keys_are_text_and_meet_those_of_a_text_file(tmp_path, source):
    key = str(UUID(int=0xABCDEF << 100 | 1))
    duckdb.sql(f"copy (select '{key}'::uuid as id) to '{tmp_path}/a.parquet'")
    (tmp_path / "b.csv").write_text(f"id,x\n{key.upper()},1\n")
    first = read_source("a", Source(**source), tmp_path, {"id": "key"}).table
    other = read_source("b", Source(path="b.csv"), tmp_path, {"id": "key"})
    other = with_matching_keys(other, "id", first, "id").table
    assert first.read()["id"].to_list() == other.read()["id"].to_list() == [key]


def test_a_parquet_file_with_intervals_holds_durations(tmp_path):
    duckdb.sql(f"copy (select interval '2 days 3 hours' as wait) to '{tmp_path}/a.parquet'")
    for source in ({"path": "a.parquet"}, {"query": "from 'a.parquet'"}):
        assert rows_of(tmp_path, **source) == [(timedelta(days=2, hours=3),)]
    assert rows_of(tmp_path, query="select day(wait) from 'a.parquet'") == [(2,)]


@pytest.mark.parametrize(
    ("marker", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/00001-9c12d441-03fe.metadata.json", "Iceberg"),
    ],
)
def test_a_table_with_superseded_files_is_refused(tmp_path, marker, kind):
    for name in (f"t/{marker}", "t/data/a.parquet", "t2/a.parquet"):
        (tmp_path / name).parent.mkdir(parents=True)
        pl.DataFrame({"x": [1]}).write_parquet(tmp_path / name)
    for source in ({"path": "t"}, {"path": "t/data"}, {"query": "from 't/**/*.parquet'"}):
        with pytest.raises(InputError, match=kind):
            rows_of(tmp_path, **source)
    assert rows_of(tmp_path, path="t2") == [(1,)]
