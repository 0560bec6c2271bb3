"""Scoring one month of a project's tables."""

from dataclasses import replace
from pathlib import Path

from scorewright.core.values.months import format_month
from scorewright.intake.destinations import check_destination
from scorewright.intake.output import writer_for
from scorewright.report.blocks import figure, key_figures, section, show, warning
from scorewright.report.contracts import contracts_section
from scorewright.runtime.flow import flow
from scorewright.runtime.scheduling import month_to_run
from scorewright.runtime.working import working_on
from scorewright.settings.project import load_project
from scorewright.storage.runs import MANIFEST
from scorewright.tasks.inputs.tables import check_all
from scorewright.tasks.monitoring.inputs import read_months
from scorewright.tasks.monitoring.model import card_for
from scorewright.tasks.monitoring.scores import copy_scores, keep_scores
from scorewright.tasks.monitoring.scoring import score_cohorts
from scorewright.tasks.monitoring.summaries import ScoredMonth
from scorewright.tasks.publish.prefect_ui import show_run


@flow("score")
def score_month(
    project: Path,
    month: str | None = None,
    run: Path | None = None,
    out: Path | None = None,
    down: list[str] | None = None,
    force: bool = False,
) -> ScoredMonth:
    """Build a month's features and score them with the card that was live in it.

    Args:
        project: The project file.
        month: As YYYY-MM. By default, the last complete month before the run was due.
        run: A run's folder, to score with its card in retrospect instead.
        out: A file for a copy of the scores, in the format of its extension.
        down: Data sources to score without, by the card's fallback.
        force: Score the month even if a feed looks broken.
    """
    loaded = load_project(project)
    due = month_to_run(loaded, month)
    watched = replace(card_for(loaded, due, run, outcomes=False), down=tuple(down or ()))
    if out:
        check_destination(out, [loaded.file, watched.run.folder / MANIFEST])
        writer_for(out)
    with working_on(loaded):
        read = read_months(watched, [due])
        checks = check_all(read.inputs, watched.settings, due)
        scored = score_cohorts(read, [due])
        excluded = scored.cohorts.excluded.get(format_month(due), {})
        faults = scored.faults.get(format_month(due), ())
        summary = keep_scores(read, due, scored.rows, excluded, checks, faults, force)
    if out:
        summary = summary.model_copy(update={"guarded_cells": copy_scores(summary.scores, out)})
    figures = key_figures(
        figure("Month", format_month(due)),
        figure("Scored", show(summary.rows)),
        figure("Mean score", show(summary.mean_score, ".1f")),
    )
    forced = (f"Passed by force: {fault}" for fault in summary.forced)
    opening = section("Summary", figures, *map(warning, [*forced, *summary.warnings]))
    show_run(f"{loaded.name} score", summary.scores, [opening, contracts_section(checks)])
    return summary
