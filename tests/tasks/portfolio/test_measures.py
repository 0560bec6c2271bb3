import polars as pl
import pytest

from scorewright.core.errors import InputError
from scorewright.report.page import render_page
from scorewright.report.portfolio.measures import measures_sections
from scorewright.report.portfolio.vintages import comparison_section
from scorewright.settings.portfolio import Portfolio
from scorewright.storage.table import ROW, Table
from scorewright.synthetic import generate_portfolio
from scorewright.tasks.portfolio.measures import analyse_portfolio
from support.books import CLOSED, GAP, WRITTEN_OFF, Loan, month, write_book
from support.results import stored_again
from support.synthetic_book import shared_tables


def owing(path, balance, **more):
    amounts = {"balance": balance if isinstance(balance, list) else [balance] * len(path)}
    return Loan(path, amounts=amounts | more.pop("amounts", {}), **more)


@pytest.fixture
def analyse(tmp_path):
    def run(loans, end, columns=None, unbooked=(), dated=False, **settings):
        """`unbooked` holds (rejected, exclusion) for applications that became no account."""
        accounts, months = write_book(tmp_path, loans)
        rows = [(month(loan.booked), loan.weight, False, None) for loan in loans]
        rows += [(month(0), 1.0, *fate) for fate in unbooked]
        schema = {"month": pl.Date, "weight": float, "rejected": bool, "exclusion": str}
        applicants = pl.DataFrame(rows, schema, orient="row").with_row_index("source_row")
        applications = pl.DataFrame({ROW: range(len(rows)), **(columns or {})})
        found = analyse_portfolio.work(
            tmp_path,
            accounts,
            None if dated else months,
            Table.write(applications, tmp_path / "applications.parquet"),
            Table.write(applicants, tmp_path / "applicants.parquet"),
            month(end),
            90,
            Portfolio(**{"period": "month"} | settings),
        )
        return {name: table.read() for name, table in found.tables.items()}

    return run


def test_coincident_lagged_and_flow_rates(analyse):
    loans = [owing([0, 0, 0], 840), owing([0, 20, 50], 60), owing([0, 20, 0], 100)]
    tables = analyse([*loans, owing([0], 200, booked=2)], 2)
    m2 = tables["delinquency"].filter(month=month(2), bucket=2).row(0, named=True)
    assert (m2["coincident_by_balance"], m2["lagged_by_balance"]) == (0.05, 0.06)
    assert (m2["coincident_by_count"], m2["lagged_by_count"]) == (1 / 4, 1 / 3)
    assert (m2["flow_by_balance"], m2["flow_by_count"]) == (60 / 160, 0.5)
    assert tables["delinquency"].filter(bucket=3)["flow_by_count"].to_list() == [None] * 3


def test_a_gap_or_an_unknown_dpd_is_never_m0(analyse):
    tables = analyse([Loan([0, 10, 0]), Loan([0, GAP, 0]), Loan([0, None, 0])], 2)
    middle = tables["delinquency"].filter(month=month(1))
    assert middle["coincident_by_count"].to_list()[:2] == [0, 1]
    assert tables["monthly"]["retention"].to_list() == [None, 1, 1]


def test_vintages_by_balance_count_what_was_owed_on_going_bad(analyse):
    loans = [
        owing([0, 35, 95], [100, 90, 80]),
        owing([0, 0, WRITTEN_OFF], [300, 200, 0], amounts={"write_off_amount": [0, 0, 200]}),
        owing([0, 90], [600, 500], booked=1),
    ]
    levels = analyse(loans, 2, levels=(31,))["vintage_levels"]
    assert levels.filter(level=90)["balance_rate"].to_list() == [0, 0.5, 0.5 + 280 / 400]
    assert levels.filter(level=31)["balance_rate"].to_list() == [0, 0.59, 1.09]
    lent = analyse(loans, 2, {"lent": [500, 500, 1000]}, principal="lent")["vintage_levels"]
    assert lent.filter(level=90)["balance_rate"].to_list() == [0, 0.25, 0.53]


def test_vintages_by_quarter_and_by_any_column(analyse):
    name = '^a "b".*$'
    loans = [Loan([0, 90, 90, 90]), Loan([0, 0, 0], 1), Loan([0, 0], 2), Loan([0], 3)]
    tables = analyse(loans, 3, {name: ["x", "x", None, None]}, by=(name,), period="quarter")
    quarters = tables["vintage_periods"].filter(level=90, mob=1)
    assert quarters["cohort"].to_list() == [month(0), month(3)]
    assert quarters["bad_rate"].to_list() == [pytest.approx(1 / 3), None]
    groups = tables["vintage_groups"].filter(level=90, mob=1)
    assert groups["column", "group", "bad_rate"].rows() == [
        (name, "x", 0.5),
        (name, "(missing)", 0),
    ]


def test_first_payment_default(analyse):
    missed = [Loan([0, 15, 45, 0], weight=2), Loan([0, 1, 31, 0])]
    paid = [Loan([0, 15, 30, 60], weight=5), Loan([0, 0, 15, 45]), Loan([0, CLOSED])]
    unknown = [Loan([0, 15, GAP, 0]), Loan([0, 15])]
    table = analyse([*missed, *paid, *unknown, Loan([0, 15], booked=2)], 3)["first_payment"]
    assert table.rows() == [(month(0), 10, 2, 3, 0.3)]


@pytest.mark.parametrize("stated", [{}, {"write_off_amount": [0, 100, 0]}])
def test_write_offs_and_net_credit_loss(analyse, stated):
    amounts = {"recovery": [0, 20, 10]} | stated
    lost = owing([170, WRITTEN_OFF, WRITTEN_OFF], [100, 0, 0], amounts=amounts)
    monthly = analyse([lost, owing([0, 0, 0], 950)], 2)["monthly"]
    assert monthly["receivables"].to_list() == [1050, 950, 950]
    assert monthly["net_credit_loss"].to_list() == [0, 80, -10]
    assert monthly["write_off_rate"].to_list() == [None, 12 * 100 / 1000, 0]


def test_utilisation_and_open_to_buy_leave_out_unknown_limits(analyse):
    loans = [owing([0], 300, amounts={"credit_limit": [1000]}), owing([0], 5000)]
    assert analyse(loans, 0)["monthly"]["utilisation", "open_to_buy"].row(0) == (0.3, 700)


def test_retention_and_reloan(analyse):
    repaid = [Loan([0, CLOSED], customer=1), Loan([0, CLOSED, CLOSED]), Loan([0], weight=2)]
    others = [Loan([0, WRITTEN_OFF]), Loan([0, 0, 0], weight=5), Loan([0], 2, customer=1)]
    monthly = analyse([*repaid, *others], 2)["monthly"]
    assert monthly["retention"].to_list() == [None, 0.5, 1]
    assert monthly["reloan_rate"].to_list() == [None, 0.25, None]


def test_withdrawal_is_of_the_approved(analyse):
    loans = [owing([0], 100, weight=2), owing([0], 0)]
    unbooked = [(False, None), (True, None), (False, "staff")]
    assert analyse(loans, 0, unbooked=unbooked)["withdrawal"].rows() == [(month(0), 4, 2, 0.5)]


def test_what_is_not_reported_is_null(analyse):
    tables = analyse([Loan([0, 0]), Loan([0, CLOSED])], 1)
    known = [column.name for column in tables["monthly"] if not column.is_null().all()]
    assert known == ["month", "accounts", "retention", "repaid"]
    assert tables["withdrawal"].is_empty()
    assert tables["vintage_levels"]["balance_rate"].is_null().all()


def test_dated_outcomes_give_vintages_alone(analyse):
    tables = analyse([Loan([], bad_mob=1), Loan([])], 1, {"c": [1, 1]}, dated=True, by=("c",))
    assert set(tables) == {"vintage_levels", "vintage_periods", "vintage_groups"}
    assert tables["vintage_levels"]["level", "bad_rate"].rows() == [(0, 0), (0, 0.5)]


def test_without_balances_a_bad_counts_its_whole_principal(analyse):
    loans, lent = [Loan([], bad_mob=1), Loan([]), Loan([], bad_mob=1)], {"lent": [1, 3, None]}
    levels = analyse(loans, 1, lent, dated=True, principal="lent")["vintage_levels"]
    assert levels["balance_rate"].to_list() == [0, 0.25]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"by": ("chanel",)}, "Did you mean 'channel'"), ({"principal": "channel"}, "no number")],
)
def test_unusable_columns_are_refused(analyse, settings, message):
    with pytest.raises(InputError, match=message):
        analyse([Loan([0])], 0, {"channel": ["web"]}, **settings)


def test_the_synthetic_book_adds_up_and_is_reported(tmp_path):
    portfolio = generate_portfolio(3_000)
    tables = shared_tables(portfolio, tmp_path)
    end, settings = portfolio.plan.last_month, Portfolio(by=("channel",))
    found = analyse_portfolio.work(tmp_path, *tables, end, 90, settings)
    monthly, rows = found.tables["monthly"].read(), portfolio.performance
    assert monthly["receivables"].sum() == pytest.approx(rows["balance"].sum())
    assert monthly["write_offs"].sum() == pytest.approx(rows["write_off_amount"].sum())
    assert monthly["repaid"].sum() == rows["closed"].sum()
    compared = comparison_section(stored_again(found.comparison), settings)
    measured = measures_sections(stored_again(found.measures), settings)
    page = render_page("Portfolio", "", [compared, *measured])
    for title in ("Each group of channel", "Flow rates", "Credit losses", "Reloan rate"):
        assert title in page
