from datetime import date

import polars as pl
import pytest

from scorewright.report.contracts import contracts_section
from scorewright.settings.features import History
from scorewright.settings.label import Label
from scorewright.settings.tables import Applications, Events, Performance
from scorewright.tasks.inputs.contracts import check_inputs
from support.contracts import breach, month, put, run, typed

ODD = 'a."b" %s :x {y} $1'
ROLES = Applications(path="apps.csv", id=ODD, date="on", booked="opened", weight="w")
APPS = pl.DataFrame(
    {
        ODD: range(7001, 7061),
        "on": [month(n % 6).replace(day=15) for n in range(60)],
        "opened": [month(n % 6) for n in range(60)],
        "w": [1.0] * 60,
    }
)
BOOK = pl.DataFrame(
    [(7001 + n, month(m), 0) for n in range(60) for m in range(n % 6, 12)],
    schema=["id", "month", "dpd"],
    orient="row",
)


@pytest.fixture
def check(tmp_path):
    def check(apps=APPS, book=None, *, label=None, until=None, history=None, events=None, **more):
        if book is not None:
            roles = Performance(
                path="p.csv", id="id", month="month", dpd="dpd", observed_until=until
            )
            more["performance"] = typed(tmp_path, book), roles
        if history:
            roles = History(path="h.csv", name="bureau", customer="id", **history[1])
            more["history"] = [(typed(tmp_path, history[0]), roles)]
        if events is not None:
            more["events"] = typed(tmp_path, events), Events(path="e.csv", id="id", date="month")
        return run(check_inputs, tmp_path, (typed(tmp_path, apps), ROLES), label or Label(), **more)

    return check


def test_a_sound_book_passes_in_silence(check, capfd):
    checks = check(book=put(BOOK, 3, "dpd", None))
    assert {(c.table, c.rows) for c in checks.passed} == {
        ("applications", 60),
        ("performance", 570),
    }
    assert "one row per account and month" in contracts_section(checks).model_dump_json()
    assert capfd.readouterr() == ("", "")


def test_every_broken_rule_is_named_with_its_rows_and_no_values(check, caplog):
    apps = put(put(put(APPS, 6, ODD, 7001), 2, "w", -31.5), 3, "on", None)
    book = pl.concat([put(BOOK, 5, "dpd", 9999), BOOK[20].with_columns(month=date(2020, 10, 31))])
    message, files = breach(check, apps, book)
    rules = "\n".join(line for line in message.splitlines() if "Failing rows" not in line)
    assert f"(apps.csv), column '{ODD}': the rule \"is unique\" is broken by 2 rows" in rules
    assert "performance (p.csv), column 'dpd': the rule \"is between 0 and 7,300\"" in rules
    assert [sorted(rows["__row"]) for rows in files] == [[3], [0, 6], [2], [5], [20, 570]]
    assert not any(value in rules + caplog.text for value in ("7001", "31.5", "9999"))


def test_absent_and_mistyped_columns(check):
    message, _ = breach(check, APPS.rename({"opened": "opend"}).cast({"w": pl.String}))
    assert "Did you mean 'opend'?" in message
    assert "column 'w': the rule \"holds numbers\"" in message


def test_empty_tables(check):
    message, _ = breach(check, APPS.clear(), BOOK.clear())
    assert message.count('"has rows"') == 2


@pytest.mark.parametrize("weight", [None, float("inf")])
def test_unusable_weights(check, weight):
    _, (rows,) = breach(check, put(APPS, 4, "w", weight))
    assert rows["__row"].to_list() == [4]


def test_order_of_application_booking_and_performance(check):
    message, (rows,) = breach(check, put(APPS, 0, "opened", month(2)), BOOK)
    assert "no performance before booking" in message
    assert rows["month"].sort().to_list() == [month(0), month(1)]
    late = put(APPS, 0, "on", month(1))
    message, _ = breach(check, late, BOOK)
    assert "no booking before the application" in message
    assert "no performance before the application" in message
    assert check(late, BOOK, kind="behaviour").passed


def test_only_a_bads_event_date_must_follow_booking(check):
    apps = APPS.with_columns(status=pl.lit("Paid"), went=month(-3))
    label = Label(column="status", bad=["lost"], event_date="went", observed_until="2021-01")
    _, (rows,) = breach(check, put(apps, 9, "status", "Lost"), label=label)
    assert rows["__row"].to_list() == [9]


def test_keys_must_join(check):
    assert "matches some" in breach(check, book=BOOK.with_columns(pl.col("id") + 100))[0]
    as_text = BOOK.cast({"id": pl.String})
    assert check(book=as_text).passed
    assert "is spelled as in" in breach(check, book=put(as_text, 0, "id", "07001"))[0]


@pytest.mark.parametrize(
    ("book", "finding"),
    [
        (BOOK.filter((pl.col("month") < month(11)) | (pl.col("id") < 7011)), "2020-12 has 10 of"),
        (BOOK.filter((pl.col("month") != month(8)) | (pl.col("id") < 7011)), "2020-09 has 10 of"),
        (BOOK.filter(pl.col("month") != month(8)), "no rows in 2020-09."),
        (put(BOOK, 11, "month", date(2099, 1, 1)), "no rows in 2021-01 to 2098-12"),
    ],
)
def test_collapsed_months_break_unless_they_come_after_the_end(check, book, finding):
    assert finding in breach(check, book=book)[0]
    assert check(book=book, until="2020-08").passed


def test_the_stated_end_must_be_reached(check):
    assert "no rows in 2021-01 to 2021-03" in breach(check, book=BOOK, until="2021-03")[0]


def test_nothing_after_the_as_of_month_can_breach(check):
    apps = put(put(APPS, 5, "w", -1.0), 0, "opened", month(4))
    book = pl.concat([BOOK, BOOK.filter(month=month(4))])
    assert len(breach(check, apps, book)[1]) == 3
    assert {c.rows for c in check(apps, book, as_of=month(3)).passed} == {40, 100}


def test_a_stray_date_would_move_the_latest_sample_or_the_end_of_events(check):
    apps = put(put(APPS, 0, "on", date(2091, 1, 1)), 0, "opened", None).with_columns(bad=1)
    _, (rows,) = breach(check, apps, label=Label(column="bad"))
    assert rows["__row"].to_list() == [0]
    events = put(BOOK, 0, "month", date(2091, 1, 1))
    assert "no stray future date" in breach(check, events=events)[0]
    assert check(events=events, label=Label(observed_until="2020-12")).passed


def test_a_series_repeats_only_when_known_anew_but_events_may_repeat(check):
    once = BOOK.with_columns(seen=pl.col("month"))
    twice = pl.concat([once, once[0].with_columns(seen=month(3))])
    series = {"month": "month", "columns": ["dpd"]}
    assert "one row per customer and month" in breach(check, history=(twice, series))[0]
    assert check(history=(twice, series | {"known_at": "seen"})).passed
    assert check(history=(twice, {"date": "month"})).passed


def test_months_far_apart_are_not_mistaken_for_repeats(check):
    long = pl.DataFrame({"id": 7001, "month": [month(-n) for n in range(200)], "dpd": 0})
    assert check(history=(long, {"month": "month", "columns": ["dpd"]})).passed
