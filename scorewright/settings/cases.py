"""What one case is, an application or a snapshot of an account, and what follows from that."""

from dataclasses import dataclass

from scorewright.settings.features import History
from scorewright.settings.sample import Kind, Snapshots
from scorewright.settings.tables import Applications, Performance

# The name under which an account's own past performance is offered as history.
OWN_HISTORY = "account"


@dataclass(frozen=True)
class ApplicationCase:
    """A row of the applications, observed on its own date and followed from its booking."""

    date_column: str | None
    decision_column: str | None

    # What identifies a case in a run's tables.
    key_columns = ("id",)
    # The tables that get a row for each new case.
    arrives_in = ("applications",)
    # The account's past performance, as a history to build features from.
    own_history = None
    # How many days after its month a case is observed, and so sees what was loaded.
    grace_days = 0
    # The months from one cohort to the next.
    cohort_interval = 1
    # Whether the outcome window starts at booking, and so lies on the vintage curves.
    starts_at_booking = True

    @property
    def is_dated(self) -> bool:
        return bool(self.date_column)

    def latest_month_seen(self, history: History) -> int:
        """The latest month of a history that a case sees, counted from the case's own month."""
        # A row of its own month is out of sight, unless the row says when it was loaded.
        return 0 if history.known_at else -1

    def window_in_words(self, months: int | None) -> str:
        return f"MOB 0 to {months}"


@dataclass(frozen=True)
class SnapshotCase:
    """An account of any age at a month's end, observed on the first day of the next month."""

    own_history: History
    cohort_interval: int

    decision_column = None
    key_columns = ("id", "month")
    arrives_in = ()
    grace_days = 1
    starts_at_booking = False
    is_dated = True

    def latest_month_seen(self, history: History) -> int:
        return 0

    def window_in_words(self, months: int | None) -> str:
        return f"the {months} months after the snapshot"


CaseType = ApplicationCase | SnapshotCase


def case_type(
    kind: Kind, applications: Applications, performance: Performance | None, snapshots: Snapshots
) -> CaseType:
    """Behaviour and collection cards score snapshots, if there is a performance table."""
    if performance is None or kind not in ("behaviour", "collection"):
        return ApplicationCase(applications.date, applications.decision)
    usual = tuple(column for column in (performance.dpd, performance.balance) if column)
    chosen = snapshots.model_dump(include={"columns", "windows", "aggregations"}, exclude_none=True)
    origin = performance.model_dump(include={"path", "query", "id", "month"})
    history = History(name=OWN_HISTORY, **origin, **{"columns": usual} | chosen)
    return SnapshotCase(history, snapshots.every if kind == "behaviour" else 1)
