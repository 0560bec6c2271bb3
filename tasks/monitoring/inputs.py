"""Reading only the partitions that some months need, and noting what each month could see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from scorewright.core.card.predicates import columns_read
from scorewright.core.checks import Checks
from scorewright.core.features.aggregations import months_read
from scorewright.core.features.definitions import Expression, FileColumn, matching, require_column
from scorewright.core.monitoring.alerts import Alert
from scorewright.core.monitoring.feeds import (
    LEAST_OF_A_HISTORY,
    Feed,
    Slice,
    missing_days,
    shortfall,
    silences,
)
from scorewright.core.monitoring.month import MonitoringParameters
from scorewright.core.monitoring.months import month_range
from scorewright.core.value import Value
from scorewright.core.values.months import add_months, format_month
from scorewright.core.values.text import matching_codes, name_key
from scorewright.intake.card_inputs import card_specs
from scorewright.intake.date_range import DateRange
from scorewright.runtime.step import step
from scorewright.settings.features import History
from scorewright.settings.tables import Codes, RoleSource
from scorewright.sql.database import Database
from scorewright.sql.text import Sql, column_or, query, quote
from scorewright.sql.user_text import columns_named
from scorewright.storage.table import ROW, Table
from scorewright.tasks.inputs.reading import read_source
from scorewright.tasks.inputs.schemas import column_specs
from scorewright.tasks.inputs.tables import Inputs, read_inputs
from scorewright.tasks.monitoring.model import MonitoredModel

# Named so that no history can be.
PRODUCTION, REKEYED = "[monitoring] production", "[monitoring] rekeyed"


class TableDates(Value):
    """When a table's rows become known. `facts` are dates that are filled in later."""

    dated: str
    known_at: str | None = None
    lag: int = 0
    grace_days: int = 0
    facts: tuple[str, ...] = ()


class FeedHealthChecks(Value):
    """What a working feed shows: filled columns, some arrears, and some declines."""

    filled: tuple[str, ...] = ()
    dpd: str | None = None
    decision: str | None = None
    rejected: Codes = ()


@dataclass(frozen=True)
class MonthInputs:
    watched: MonitoredModel
    inputs: Inputs
    audits: dict[str, Table]
    feeds: dict[str, Feed]

    def seen(self, month: date) -> dict[str, Feed]:
        """All that bears on the month's result, whichever other months were read with it."""
        first = self.watched.first_month_read(month)
        since = {"applications": first, "performance": first, PRODUCTION: month, REKEYED: month}
        return {name: feed.seen(since.get(name), month) for name, feed in self.feeds.items()}

    def data_end(self, month: date) -> date | None:
        """The last month with outcomes, as that month saw it."""
        due = self.watched.outcomes_due(month)
        if due is None or "performance" not in self.feeds:
            return due
        return max(self.feeds["performance"].seen(None, due).months, default=None)

    def terms(self, month: date) -> MonitoringParameters:
        terms, seen = self.watched.terms(month, self.data_end(month)), self.seen(month)
        cohorts = month_range(terms.first_cohort, add_months(month, -1))
        blank = {format_month(each): next(self._silences(seen, each), None) for each in cohorts}
        broken = {cohort: alert.message for cohort, alert in blank.items() if alert}
        return terms.model_copy(update={"broken": broken})

    def faults(self, month: date) -> Iterator[Alert]:
        settings, seen = self.watched.settings, self.seen(month)
        if (due := self.watched.outcomes_due(month)) and self.data_end(month) != due:
            message = (
                f"performance has no rows for {format_month(due)}. Load them, or set "
                "[performance] observed_until to the last month that it covers."
            )
            yield Alert(check="feed", subject="performance", message=message, calls_for="fix")
        for table in settings.case_type.arrives_in:
            yield from shortfall(table, seen[table].arrivals, [month])
            yield from missing_days(table, seen[table], month)
        if due and "performance" in self.feeds:
            yield from silences("performance", seen["performance"], [due])
        for history in settings.history:
            arrivals, months = seen[history.name].arrivals, self._months_read(history, month)
            yield from shortfall(history.name, arrivals, months, LEAST_OF_A_HISTORY)
        yield from self._silences(seen, month)

    def _silences(self, seen: dict[str, Feed], month: date) -> Iterator[Alert]:
        """In the tables from which the month's cases are scored."""
        for table in self.watched.settings.case_type.arrives_in:
            yield from silences(table, seen[table], [month])
        for history in self.watched.settings.history:
            # An application sees the events of its own month too, though they may be few.
            months = [*([month] if history.date else []), *self._months_read(history, month)]
            yield from silences(history.name, seen[history.name], months)

    def _months_read(self, history: History, month: date) -> list[date]:
        aggregates = self.watched.run.features.aggregates_of(history.name)
        depth = max((months_read(a.aggregation, a.window) for a in aggregates), default=1)
        latest = self.watched.settings.case_type.latest_month_seen(history)
        return [add_months(month, latest - back) for back in range(depth)]

    def checks_on(self, month: date, checks: Checks) -> Checks:
        """Rules that held on the rows of several months, counting only those of this one."""
        rows = {name: feed.rows for name, feed in self.seen(month).items()}
        kept = (check for check in checks.passed if not check.rule.startswith("has rows"))
        return Checks(passed=tuple(c.model_copy(update={"rows": rows[c.table]}) for c in kept))


def read_months(watched: MonitoredModel, months: Sequence[date]) -> MonthInputs:
    project, sources, last = watched.project, _sources(watched), max(months)
    # Types come from the card: in a month that holds only 01 and 02, these are still text.
    needs, raw = card_specs(watched.run.card), watched.run.features.application_columns
    plain = {column: need for column, need in needs.items() if column in raw}
    exclusions, features = watched.settings.exclusions.values(), watched.run.features
    pinned = column_specs(watched.frozen.readings, exclusions, features, plain)
    # The user's own expectations may be about a whole table.
    first = None if watched.settings.expectations else watched.first_month_read(min(months))
    inputs = read_inputs(project, project.settings.history, last, first, pinned, features)
    audits = {}
    for name in sources.keys() & {PRODUCTION, REKEYED}:
        source, dating = sources[name]
        read = partial(
            read_source,
            *(name, source, project.folder, source.readings()),
            unused=lambda column: column not in watched.run.card.inputs,
            span=DateRange(column=dating.dated, first=min(months), last=last),
        )
        # Which of the card's columns it holds shows only once it has been read.
        held = read().table.dtypes.names()
        listed = {c: n for c, n in needs.items() if n.reading == "category" and matching(c, held)}
        audits[name] = read(card=listed).table
    feeds = {
        name: digest_months(
            name, audits.get(name) or inputs[name], dating, _signs(watched, name, inputs)
        )
        for name, (_, dating) in sources.items()
    }
    return MonthInputs(watched, inputs, audits, feeds)


@step("Fingerprint each month")
def digest_months(
    out: Path, name: str, table: Table, dating: TableDates, signs: FeedHealthChecks
) -> Feed:
    """Count and hash the rows by when they became known. Their order plays no part."""
    names = table.dtypes.names()
    shape = {
        "dated": require_column(dating.dated, names, name),
        "known_at": column_or(dating.known_at and require_column(dating.known_at, names, name)),
        "facts": [fact for fact in dating.facts if fact in names],
        "columns": sorted(set(names) - {ROW, *dating.facts}),
    }
    tests = {f"a value in '{c}'": f"{quote(c)} is not null" for c in signs.filled if c in names}
    if signs.dpd:
        tests["any days past due"] = f"{quote(signs.dpd)} > 0"
    with Database(source=table, applications=table) as db:
        rejected = []
        if signs.decision:
            values = db.frame(query("sample/codes", column=signs.decision))["value"]
            rejected = matching_codes(values, signs.rejected)
            declined = f"list_contains($rejected::varchar[], {quote(signs.decision)}::varchar)"
            tests[f"a rejection in '{signs.decision}'"] = declined
        digests = query("monitoring/digests", signs=list(map(Sql, tests.values())), **shape)
        slices = db.frame(digests, rejected=rejected, **dating.model_dump()).to_dicts()
    named = (row | {"signs": dict(zip(tests, row["signs"], strict=False))} for row in slices)
    return Feed(slices=tuple(Slice(**row) for row in named))


def _signs(watched: MonitoredModel, name: str, inputs: Inputs) -> FeedHealthChecks:
    """The columns that decide who is scored, how, and with what outcome."""
    settings, features = watched.settings, watched.run.features
    if name == "performance" and settings.performance:
        return FeedHealthChecks(filled=(settings.performance.dpd,), dpd=settings.performance.dpd)
    if name in features.histories:
        return FeedHealthChecks(filled=tuple(features.history_columns(name)))
    if name != "applications":
        return FeedHealthChecks()
    card, excluding = watched.run.card, columns_named(settings.exclusions.values())
    # A characteristic's bins show when its column is blank, but not when SQL turns that into 0.
    derived = [
        each.name for each in features.definitions if isinstance(each, Expression | FileColumn)
    ]
    ruled = columns_read(*(rule.when for rule in card.policy.rules if not rule.sources))
    # What a source supplies is rightly blank in an outage.
    supplied = features.only(name for source in card.sources for name in source.reads)
    unwatched = set(features.only([*derived, *ruled]).application_columns)
    unwatched -= set(supplied.application_columns)
    filled = tuple(c for c in inputs[name].dtypes if c in unwatched or name_key(c) in excluding)
    if not watched.outcomes:
        return FeedHealthChecks(filled=filled)  # A month may be scored before it is decided.
    roles = settings.applications
    judged = filter(None, (roles.decision, roles.old_score))
    return FeedHealthChecks(
        filled=(*filled, *judged), decision=roles.decision, rejected=roles.rejected
    )


def _sources(watched: MonitoredModel) -> dict[str, tuple[RoleSource, TableDates]]:
    settings = watched.settings
    roles, options = settings.applications, settings.monitoring
    facts = tuple(c for c in (roles.booked, settings.label.event_date) if c and c != roles.date)
    sources: dict[str, tuple[RoleSource, TableDates]] = {
        "applications": (roles, TableDates(dated=roles.date, facts=facts))
    }
    if settings.performance:
        sources["performance"] = settings.performance, TableDates(dated=settings.performance.month)
    for each in settings.history:
        sources[each.name] = (
            each,
            TableDates(
                dated=each.month or each.date,
                known_at=each.known_at,
                lag=each.lag_months,
                grace_days=settings.case_type.grace_days,
            ),
        )
    production = options.production if watched.role == "live" else None
    dated = {"events": settings.events, PRODUCTION: production, REKEYED: options.rekeyed}
    return sources | {n: (each, TableDates(dated=each.date)) for n, each in dated.items() if each}
