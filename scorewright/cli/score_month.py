"""`scorewright score PROJECT --month`."""

from pathlib import Path

from scorewright.cli.result import Result
from scorewright.cli.score_remarks import remarks
from scorewright.cli.session import flows_for
from scorewright.settings.places import local_path


def score_month(
    project: Path, month: str, run: Path | None, out: Path | None, down: list[str], force: bool
) -> Result:
    from scorewright.intake.destinations import check_destination
    from scorewright.intake.output import writer_for

    if out:  # The flow refuses these too, but only after the wait for Prefect.
        check_destination(out, [project])
        writer_for(out)
    with flows_for(project) as flows:
        paths = run and local_path(run).resolve(), out and out.resolve()
        summary = flows.score_month(project.resolve(), month, *paths, down=down, force=force)
    left_out = ", ".join(f"{reason} ({rows:,})" for reason, rows in summary.excluded.items())
    lines = [
        f"Scored {summary.rows:,} cases of {month} with the card {summary.card}.",
        *([f"Not scored: {left_out}."] if left_out else []),
        *remarks(summary.guarded_cells, summary.warnings, summary.forced),
        f"Scores: {out or summary.scores}",
    ]
    return Result(summary.model_dump(mode="json"), "\n".join(lines))
