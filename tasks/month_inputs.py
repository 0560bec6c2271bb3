"""Reading only the partitions that some months need, and noting what each month could see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from scorewright.core.aggregations import months_read
from scorewright.core.checks import Checks
from scorewright.core.features import matching, require_column
from scorewright.core.monitoring.alerts import Alert
from scorewright.core.monitoring.feeds import LEAST_OF_A_HISTORY, Feed, Slice, shortfall
from scorewright.core.months import add_months, format_month
from scorewright.core.value import Value
from scorewright.intake.span import Span
from scorewright.scoring import card_needs
from scorewright.settings.tables import RoleSource
from scorewright.sql.database import Database
from scorewright.sql.text import column_or, query
from scorewright.storage.table import ROW, Table
from scorewright.tasks.inputs import Inputs, read_inputs
from scorewright.tasks.intake import read_source
from scorewright.tasks.step import step
from scorewright.tasks.watched import Watched

# Named so that no history can be.
PRODUCTION, REKEYED = "[monitoring] production", "[monitoring] rekeyed"


class Dating(Value):
    """When a table's rows become known. `facts` are dates that are filled in later."""

    dated: str
    known_at: str | None = None
    lag: int = 0
    grace_days: int = 0
    facts: tuple[str, ...] = ()


@dataclass(frozen=True)
class MonthInputs:
    watched: Watched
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

    def faults(self, month: date) -> Iterator[Alert]:
        settings, features, seen = (
            self.watched.settings,
            self.watched.run.features,
            self.seen(month),
        )
        if (due := self.watched.outcomes_due(month)) and self.data_end(month) != due:
            message = (
                f"performance has no rows for {format_month(due)}. Load them, or set "
                "[performance] observed_until to the last month that it covers."
            )
            yield Alert(check="feed", subject="performance", message=message, calls_for="fix")
        if not settings.takes_snapshots:
            yield from shortfall("applications", seen["applications"].arrivals, [month])
        for history in settings.history:
            aggregates = features.aggregates_of(history.name)
            depth = max((months_read(a.aggregation, a.window) for a in aggregates), default=1)
            # An application cannot see a row of its own month, unless it says when it was loaded.
            latest = 0 if history.known_at or settings.takes_snapshots else -1
            months = [add_months(month, latest - back) for back in range(depth)]
            arrivals = seen[history.name].arrivals
            yield from shortfall(history.name, arrivals, months, LEAST_OF_A_HISTORY)

    def checks_on(self, month: date, checks: Checks) -> Checks:
        """Rules that held on the rows of several months, counting only those of this one."""
        rows = {name: feed.rows for name, feed in self.seen(month).items()}
        kept = (check for check in checks.passed if not check.rule.startswith("has rows"))
        return Checks(passed=tuple(c.model_copy(update={"rows": rows[c.table]}) for c in kept))


def read_months(watched: Watched, months: Sequence[date]) -> MonthInputs:
    project, sources, last = watched.project, _sources(watched), max(months)
    # Types come from the card: in a month that holds only 01 and 02, these are still text.
    needs, raw = card_needs(watched.run.card), watched.run.features.application_columns
    plain = {column: need for column, need in needs.items() if column in raw}
    # The user's own expectations may be about a whole table.
    first = None if watched.settings.expectations else watched.first_month_read(min(months))
    inputs = read_inputs(project, project.settings.history, last, first, plain)
    audits = {}
    for name in sources.keys() & {PRODUCTION, REKEYED}:
        source, dating = sources[name]
        read = partial(
            read_source,
            *(name, source, project.folder, source.readings()),
            unused=lambda column: column not in watched.run.card.inputs,
            span=Span(column=dating.dated, first=min(months), last=last),
        )
        # Which of the card's columns it holds shows only once it has been read.
        held = read().table.dtypes.names()
        listed = {c: n for c, n in needs.items() if n.reading == "category" and matching(c, held)}
        audits[name] = read(card=listed).table
    feeds = {
        name: digest_months(name, audits.get(name) or inputs[name], dating)
        for name, (_, dating) in sources.items()
    }
    return MonthInputs(watched, inputs, audits, feeds)


@step("Fingerprint each month")
def digest_months(out: Path, name: str, table: Table, dating: Dating) -> Feed:
    """Count and hash the rows by when they became known. Their order plays no part."""
    names = table.dtypes.names()
    shape = {
        "dated": require_column(dating.dated, names, name),
        "known_at": column_or(dating.known_at and require_column(dating.known_at, names, name)),
        "facts": [fact for fact in dating.facts if fact in names],
        "columns": sorted(set(names) - {ROW, *dating.facts}),
    }
    with Database(source=table) as db:
        slices = db.frame(query("monitoring/digests", **shape), **dating.model_dump())
    return Feed(slices=tuple(Slice(**row) for row in slices.to_dicts()))


def _sources(watched: Watched) -> dict[str, tuple[RoleSource, Dating]]:
    settings = watched.settings
    roles, options = settings.applications, settings.monitoring
    facts = tuple(c for c in (roles.booked, settings.label.event_date) if c and c != roles.date)
    sources: dict[str, tuple[RoleSource, Dating]] = {
        "applications": (roles, Dating(dated=roles.date, facts=facts))
    }
    if settings.performance:
        sources["performance"] = settings.performance, Dating(dated=settings.performance.month)
    for each in settings.history:
        # A snapshot is observed on the first day of the next month, and sees that day's loads.
        sources[each.name] = (
            each,
            Dating(
                dated=each.month or each.date,
                known_at=each.known_at,
                lag=each.lag_months,
                grace_days=int(settings.takes_snapshots),
            ),
        )
    production = options.production if watched.role == "live" else None
    dated = {"events": settings.events, PRODUCTION: production, REKEYED: options.rekeyed}
    return sources | {n: (each, Dating(dated=each.date)) for n, each in dated.items() if each}
