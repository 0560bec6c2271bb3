"""Publishing a month's scores: their folder, a copy for the user, and what Prefect shows."""

from pathlib import Path

import polars as pl

from scorewright.core.strategy.policy import OUTPUTS
from scorewright.core.values.months import format_month
from scorewright.intake.destinations import check_destination
from scorewright.intake.output import writer_for
from scorewright.report.blocks import figure, key_figures, section, show, warning
from scorewright.report.contracts import contracts_section
from scorewright.storage.files import whole
from scorewright.storage.lock import locked
from scorewright.storage.runs import MANIFEST, Run
from scorewright.storage.table import Table
from scorewright.tasks.monitoring.inputs import MonthInputs
from scorewright.tasks.monitoring.model import MonitoredModel
from scorewright.tasks.monitoring.summaries import ScoredMonth
from scorewright.tasks.publish.prefect_ui import show_run

SCORES = "scores.parquet"
_COLUMNS = "id", "month", "score", "pd", *OUTPUTS, "segment", "fallback"


def check_copy(model: MonitoredModel, out: Path) -> None:
    """Refuse a file that the scores cannot or must not be copied to, before any work is done."""
    check_destination(out, [model.source.file, model.run.folder / MANIFEST])
    writer_for(out)


def publish_scores(inputs: MonthInputs, rows: Table, reviewed: ScoredMonth) -> ScoredMonth:
    """Write a new version of the month's scores, unless the stored ones are the same."""
    model, month, card = inputs.model, reviewed.month, reviewed.card
    columns = (name for name in _COLUMNS if name in rows.dtypes)
    scores = rows.scan().select(*columns, "^reason_.*$").collect()

    def summary(folder: Path) -> ScoredMonth:
        return reviewed.model_copy(update={"run_dir": folder, "scores": folder / SCORES})

    with locked(model.results.folder):
        stored = model.results.current(month)
        if stored and Run(stored).manifest.parent == card and _read(stored).equals(scores):
            return summary(stored)
        with model.results.new_version(month) as draft:
            scores.write_parquet(draft.draft / SCORES)
            draft.json("summary.json", summary(draft.folder))
            manifest = model.manifest("score", draft.created, month, inputs.tables.fingerprints)
            draft.json("manifest.json", manifest)
        return summary(draft.folder)


def copy_scores(summary: ScoredMonth, out: Path) -> ScoredMonth:
    """Copy the scores to `out`, and count the cells that were kept from becoming formulas."""
    with whole(out) as draft:
        guarded = writer_for(out)([_read(summary.run_dir)], draft)
    return summary.model_copy(update={"guarded_cells": guarded})


def show_scores(project: str, summary: ScoredMonth) -> None:
    figures = key_figures(
        figure("Month", format_month(summary.month)),
        figure("Scored", show(summary.rows)),
        figure("Mean score", show(summary.mean_score, ".1f")),
    )
    forced = (f"Passed by force: {fault}" for fault in summary.forced)
    opening = section("Summary", figures, *map(warning, [*forced, *summary.warnings]))
    show_run(f"{project} score", summary.scores, [opening, contracts_section(summary.checks)])


def _read(folder: Path) -> pl.DataFrame:
    return pl.read_parquet(folder / SCORES, glob=False, hive_partitioning=False)
