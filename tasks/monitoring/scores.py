"""Keeping a month's scores."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import polars as pl

from scorewright.core.checks import Checks
from scorewright.core.monitoring.alerts import Alert
from scorewright.core.monitoring.feed_health import passed_faults
from scorewright.core.monitoring.front_end import front_end, front_end_alerts
from scorewright.core.strategy.policy import OUTPUTS
from scorewright.core.values.months import format_month
from scorewright.intake.output import writer_for
from scorewright.storage.files import whole
from scorewright.storage.history import MonthlyResults
from scorewright.storage.lock import locked
from scorewright.storage.runs import Run
from scorewright.storage.table import Table
from scorewright.storage.workspace import Workspace
from scorewright.tasks.monitoring.inputs import MonthInputs
from scorewright.tasks.monitoring.summaries import ScoredMonth

SCORES = "scores.parquet"
_COLUMNS = "id", "month", "score", "pd", *OUTPUTS, "segment", "fallback"


def keep_scores(
    read: MonthInputs,
    month: date,
    rows: Table,
    excluded: dict[str, int],
    checks: Checks,
    faults: Sequence[Alert],
    force: bool,
) -> ScoredMonth:
    """Refuses a month whose feeds are broken, as people would be decided on by those scores.

    `faults` are those of its characteristics. With `force` it is scored, and they are recorded.
    """
    watched, scored = read.watched, rows.read()
    baseline, card = watched.frozen.baseline, watched.run.name
    front = front_end(baseline, scored, excluded)
    shifts = front_end_alerts(baseline, front, False, faults) if front else ()
    alerts = [*read.faults(month), *faults, *shifts]
    alerts = [alert for alert in alerts if alert.subject not in watched.down]
    forced = passed_faults(alerts, format_month(month), force)
    noted = [a.message for a in alerts if a.check != "sample size" and a.message not in forced]
    scores = scored.select(*(name for name in _COLUMNS if name in scored.columns), "^reason_.*$")
    results = MonthlyResults(Workspace(root=watched.source.workspace).scores / watched.series)

    def summary(folder: Path) -> ScoredMonth:
        return ScoredMonth(
            run_dir=folder,
            month=month,
            card=card,
            retrospective=watched.role == "retrospective",
            rows=scores.height,
            excluded=excluded,
            mean_score=front.mean_score if front else None,
            scores=folder / SCORES,
            checks=checks,
            warnings=noted,
            forced=forced,
        )

    with locked(results.folder):
        kept = results.current(month)
        if kept and Run(kept).manifest.parent == card and _read(kept / SCORES).equals(scores):
            return summary(kept)
        with results.new_version(month) as draft:
            scores.write_parquet(draft.draft / SCORES)
            draft.json("summary.json", summary(draft.folder))
            inputs = read.inputs.fingerprints
            draft.json("manifest.json", watched.manifest("score", draft.created, month, inputs))
        return summary(draft.folder)


def copy_scores(scores: Path, out: Path) -> int:
    """Gives the number of cells that were guarded against becoming formulas."""
    with whole(out) as draft:
        return writer_for(out)([_read(scores)], draft)


def _read(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path, glob=False, hive_partitioning=False)
