"""What the monthly flows found, in short."""

from typing import Literal

from pydantic import Field

from scorewright.core.checks import Checks
from scorewright.core.monitoring.alerts import Alert, Verdict
from scorewright.core.value import Value
from scorewright.core.values.months import Month
from scorewright.storage.runs import RunSummary
from scorewright.storage.table import Place

Standing = Literal["live", "challenger", "retrospective"]


class MonthSummary(RunSummary):
    """`card` names the card's run. `reasons` are the alerts that decided the verdict.

    `changed` says why this version replaced the one before it.
    """

    month: Month
    card: str
    role: Standing
    retrospective: bool
    status: Literal["new", "restated", "unchanged"]
    changed: tuple[str, ...] = ()
    rows: int = 0
    mean_score: float | None = None
    approval_rate: float | None = None
    psi: float | None = None
    csi: dict[str, float] = Field(default_factory=dict)
    gini: float | None = None
    alerts: tuple[Alert, ...]
    verdict: Verdict
    reasons: tuple[str, ...]
    not_assessed: dict[str, str] = Field(default_factory=dict)
    trends: Place
    challenger: "MonthSummary | None" = None


class Failure(Value):
    month: Month
    error: str


class Backfill(Value):
    months: tuple[MonthSummary, ...]
    failed: tuple[Failure, ...]
    trends: Place


class ScoredMonth(RunSummary):
    """`forced` are the faults that `force` let through. `guarded_cells` are those of `out`."""

    month: Month
    card: str
    retrospective: bool
    rows: int
    excluded: dict[str, int]
    mean_score: float | None
    scores: Place
    forced: tuple[str, ...] = ()
    guarded_cells: int = 0
    checks: Checks = Field(default_factory=Checks, exclude=True)
