"""The contracts of the tables that join to the applications: performance, history and events."""

from datetime import date
from typing import Any

from scorewright.core.portfolio.continuity import MonthCount, collapses
from scorewright.expectations.applications import no_stray_dates
from scorewright.expectations.rules import ContractRule, between, present, rows
from scorewright.expectations.sources import SourceView
from scorewright.settings.features import History
from scorewright.settings.label import Label
from scorewright.settings.tables import Applications, Events, Performance, RoleSource
from scorewright.sql.database import Database
from scorewright.sql.text import Sql, column_or, query
from scorewright.storage.table import ROW

# Twenty years. Anything above is a code, such as 9999, which would be read as a bad.
MOST_DPD = 7_300
MOST_AMOUNT = 10**15
_MONTHS_NAMED = 6


def performance_rules(
    db: Database,
    source: SourceView[Performance],
    applications: SourceView[Applications],
    as_of: date | None,
    applied: bool,
) -> list[ContractRule]:
    roles, theirs = source.roles, applications.roles
    last_month = _earliest(as_of, roles.observed_until)
    rules = [
        source.cut_at(db, last_month, {roles.month: 0}),
        present(roles.id),
        present(roles.month),
        between(roles.dpd, 0, MOST_DPD),
    ]
    amounts = roles.balance, roles.limit, roles.write_off_amount, roles.recovery
    rules += [between(column, -MOST_AMOUNT, MOST_AMOUNT) for column in amounts if column]
    rules.append(_one_row_a_month(db, source, "account", roles.id, roles.month))
    rules.append(_no_collapse(db, source, last_month if roles.observed_until else None))
    link = _Link(source, applications)
    starts = {"booking": theirs.booked, "the application": theirs.date if applied else None}
    for event, start in starts.items():
        if start:
            test = rows(
                "before_start",
                table=source.view,
                spans=_spans(source),
                key=roles.id,
                month=roles.month,
                id=link.partner,
                start=start,
                cast=link.cast,
            )
            rules.append(ContractRule(f"no performance before {event}", (roles.month,), test))
    return rules + link.rules(has_spans=True)


def history_rules(
    db: Database,
    source: SourceView[History],
    applications: SourceView[Applications],
    as_of: date | None,
) -> list[ContractRule]:
    roles, link = source.roles, _Link(source, applications)
    dated = roles.month or roles.date
    assert dated
    rules = [source.cut_at(db, as_of, {roles.known_at: 0, dated: roles.lag_months})]
    rules += [present(name) for name in dict.fromkeys([link.key, dated, roles.known_at]) if name]
    if roles.month:
        whose = "account" if roles.id else "customer"
        rules.append(_one_row_a_month(db, source, whose, link.key, dated, roles.known_at))
    return rules + link.rules(has_spans=bool(roles.month))


def event_rules(
    db: Database,
    source: SourceView[Events],
    applications: SourceView[Applications],
    label: Label,
    as_of: date | None,
) -> list[ContractRule]:
    link, dated = _Link(source, applications), source.roles.date
    rules = [source.cut_at(db, _earliest(as_of, label.observed_until), {dated: 0})]
    rules += [present(link.key), present(dated)]
    if label.observed_until is None:
        rules.append(no_stray_dates(db, source.view, dated, "Or set [label] observed_until."))
    return rules + link.rules(has_spans=False)


class _Link:
    """How a table's `key` meets its `partner` column in the applications."""

    def __init__(self, source: SourceView[Any], applications: SourceView[Applications]) -> None:
        own, theirs = source.roles, applications.roles
        self.source, self.key = source, own.id or own.customer
        self.partner = (None if own.id else theirs.customer) or theirs.id or ROW
        self.own_type = source.dtypes[self.key]
        self.partner_type = applications.dtypes[self.partner]
        self.mixed = self.own_type.is_numeric() != self.partner_type.is_numeric()
        self.cast = Sql("::varchar" if self.mixed else "")

    def rules(self, *, has_spans: bool) -> list[ContractRule]:
        view = self.source.view
        types = (
            f"It is {self.own_type}; '{self.partner}' of the applications is {self.partner_type}."
        )
        keys = {"keys": _spans(self.source), "key": "whose"} if has_spans else {}
        shape = {"table": view, "keys": view, "key": self.key, "partner": self.partner} | keys
        test = rows("unmatched", cast=self.cast, **shape)
        rules = [ContractRule("matches some applications", (self.key,), test, types)]
        if self.mixed:
            is_text = not self.own_type.is_numeric()
            table, key = (view, self.key) if is_text else ("applications", self.partner)
            advice = (
                f"{types} Text such as 007 would miss the number 7. Spell each key one way in the "
                "applications, or give both one type."
            )
            test = rows("padded_keys", table=table, key=key)
            rules.append(
                ContractRule("is spelled as in the applications", (self.key,), test, advice)
            )
        return rules


def _earliest(*months: date | None) -> date | None:
    return min(filter(None, months), default=None)


def _spans(source: SourceView[RoleSource]) -> str:
    return f"spans_{source.view}"


def _one_row_a_month(
    db: Database,
    source: SourceView[RoleSource],
    whose: str,
    key: str,
    month: str,
    known_at: str | None = None,
) -> ContractRule:
    """Also keeps each key's span of months, so that later rules need not read every row."""
    shape = {"table": source.view, "key": key, "month": month, "version": column_or(known_at, "0")}
    db.keep(_spans(source), query("contracts/spans", **shape))
    test = rows("repeated_months", spans=_spans(source), **shape)
    if known_at:
        text = f"one row per {whose}, month and date known"
        return ContractRule(text, (key, month, known_at), test)
    return ContractRule(f"one row per {whose} and month", (key, month), test)


def _no_collapse(
    db: Database, source: SourceView[Performance], data_end: date | None
) -> ContractRule:
    roles = source.roles
    counts = query(
        "contracts/month_counts",
        table=source.view,
        spans=_spans(source),
        month=roles.month,
        closed=column_or(roles.closed, "false"),
        written_off=column_or(roles.written_off, "false"),
    )
    found = collapses([MonthCount(**row) for row in db.frame(counts).to_dicts()], data_end)
    months = {"months": [collapse.month for collapse in found]}
    advice = (
        f"Found: {'; '.join(collapse.finding for collapse in found[:_MONTHS_NAMED])}. Look for a "
        "partial load or a stray date. If no later month is whole, set observed_until to the last "
        "one that is."
    )
    test = rows("in_months", months, table=source.view, date=roles.month)
    return ContractRule("no month's row count collapses", (roles.month,), test, advice)
