"""Giving each month its verdict and folder."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Literal, TypeVar

from pydantic import Field, ValidationError

from scorewright.core.checks import Checks
from scorewright.core.errors import InputError
from scorewright.core.monitoring.alerts import Alert, verdict_of
from scorewright.core.monitoring.history import history_rows
from scorewright.core.monitoring.month import MonitoringParameters, MonthFigures, alerts_of
from scorewright.core.value import Value
from scorewright.core.values.months import add_months, format_month
from scorewright.report.blocks import Section
from scorewright.report.contracts import contracts_section
from scorewright.report.monitoring.month import month_sections, verdict_section
from scorewright.report.page import render_page
from scorewright.storage.history import MonthlyResults
from scorewright.storage.lock import locked
from scorewright.storage.workspace import Workspace
from scorewright.tasks.monitoring.fingerprints import InputFingerprints, changes
from scorewright.tasks.monitoring.history import TITLES, TRENDS
from scorewright.tasks.monitoring.model import MonitoredModel
from scorewright.tasks.monitoring.summaries import MonthSummary

Kept = TypeVar("Kept", bound=Value)


class MonthMeasurement(Value):
    """A month's `measured.json`. `key` covers its `grounds` and its `terms`."""

    format_version: Literal[1] = 1
    key: str
    grounds: InputFingerprints = Field(default_factory=dict)
    terms: MonitoringParameters
    figures: MonthFigures
    checks: Checks
    inputs: dict[str, dict[str, str]]


class MonthStore:
    """The results of one role: the live cards', the challengers', or one run's in retrospect."""

    def __init__(self, watched: MonitoredModel) -> None:
        self.watched, self.workspace = watched, Workspace(root=watched.source.workspace)
        self.results = MonthlyResults(self.workspace.monitoring / watched.series)
        self.trends = self.results.folder / TRENDS

    def find(self, month: date, key: str) -> MonthMeasurement | None:
        kept = self._measured(month)
        return kept if kept and kept.key == key else None

    def record(self, month: date, outcome: MonthMeasurement | InputError) -> MonthSummary:
        """Keep the month, unless it is there already. A failure is kept too, so that no earlier
        result goes on passing for it."""
        with locked(self.results.folder):
            if isinstance(outcome, InputError):
                measured = None
                alerts = [
                    Alert(check="input", subject="data", message=str(outcome), calls_for="fix")
                ]
            else:
                measured, alerts = outcome, self._alerts(outcome)
            kept, before = self._summary(month), self._measured(month)
            is_same = (before and before.key) == (measured and measured.key)
            if kept and is_same and kept.alerts == tuple(alerts):
                return kept.model_copy(update={"status": "unchanged", "changed": ()})
            if not self.results.current(month):
                changed = []
            elif before and measured:
                # With the same figures, only the month before can change a verdict.
                changed = changes(before.grounds, measured.grounds) or ["the month before"]
            else:
                changed = ["whether or why the month fails"]
            return self._write(month, measured, alerts, changed)

    def sections(self, summary: MonthSummary, measured: MonthMeasurement | None) -> list[Section]:
        if measured is None:
            return [verdict_section(summary.alerts)]
        card, baseline = self.watched.run.card, self.watched.frozen.baseline
        figures, terms = measured.figures, measured.terms
        found = month_sections(card, baseline, figures, terms, summary.alerts, summary.changed)
        return [*found, contracts_section(measured.checks)]

    def _alerts(self, measured: MonthMeasurement) -> list[Alert]:
        month_before = add_months(measured.terms.month, -1)
        summary, earlier = self._summary(month_before), self._measured(month_before)
        shifted = False
        if summary and earlier and summary.card == self.watched.run.name:
            shifted = (
                summary.verdict != "fix" and earlier.figures.front.psi.reading == "major shift"
            )
        card, baseline = self.watched.run.card, self.watched.frozen.baseline
        return list(alerts_of(card, baseline, measured.figures, measured.terms, shifted))

    def _write(
        self,
        month: date,
        measured: MonthMeasurement | None,
        alerts: Sequence[Alert],
        changed: list[str],
    ) -> MonthSummary:
        watched, verdict = self.watched, verdict_of(alerts)
        figures = measured.figures if measured else None
        with self.results.new_version(month) as draft:
            summary = MonthSummary(
                run_dir=draft.folder,
                month=month,
                card=watched.run.name,
                role=watched.role,
                retrospective=watched.role == "retrospective",
                status="restated" if changed else "new",
                changed=changed,
                alerts=alerts,
                verdict=verdict,
                reasons=[alert.message for alert in alerts if alert.calls_for == verdict],
                trends=self.trends,
                **(_headlines(figures) if figures else {}),
            )
            subtitle = f"{TITLES[watched.role]} of {format_month(month)} · card {watched.run.name}"
            page = render_page(watched.source.name, subtitle, self.sections(summary, measured))
            draft.text("report.html", page)
            draft.json("summary.json", summary)
            inputs = measured.inputs if measured else {}
            draft.json("manifest.json", watched.manifest("monitor", draft.created, month, inputs))
            if measured:
                draft.json("measured.json", measured)
            rows = history_rows(month, watched.run.name, alerts, figures)
            rows.write_parquet(draft.draft / "figures.parquet")
        return summary

    def _summary(self, month: date) -> MonthSummary | None:
        """Its paths are those of today, in case the workspace has moved."""
        kept = self._read(month, "summary.json", MonthSummary)
        places = {"run_dir": self.results.current(month), "trends": self.trends}
        return kept.model_copy(update=places) if kept else None

    def _measured(self, month: date) -> MonthMeasurement | None:
        return self._read(month, "measured.json", MonthMeasurement)

    def _read(self, month: date, file: str, shape: type[Kept]) -> Kept | None:
        """None also for a file in another version's form, whose month is then done again."""
        folder = self.results.current(month)
        try:
            return shape.model_validate_json((folder / file).read_bytes()) if folder else None
        except (FileNotFoundError, ValidationError):
            return None


def _headlines(figures: MonthFigures) -> dict[str, Any]:
    front = figures.front
    return {
        "rows": front.rows,
        "mean_score": front.mean_score,
        "approval_rate": front.approval_rate,
        "psi": front.psi.psi,
        "csi": {shift.name: shift.csi.psi for shift in front.shifts},
        "gini": figures.back.ranking.gini if figures.back else None,
        "not_assessed": figures.not_assessed,
    }
