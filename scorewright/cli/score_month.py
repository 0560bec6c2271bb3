"""`scorewright score PROJECT --month`."""

from pathlib import Path

from scorewright.cli.result import Result
from scorewright.cli.session import flows_for
from scorewright.settings.places import local_path


def score_month(
    project: Path, month: str, run: Path | None, out: Path | None, down: list[str]
) -> Result:
    from scorewright.intake.output import writer_for

    if out:
        writer_for(out)  # An unknown extension is refused before any work.
    with flows_for(project) as flows:
        paths = (path and local_path(path).resolve() for path in (run, out))
        found = flows.score_month(project.resolve(), month, *paths, down=down)
    left_out = ", ".join(f"{reason} ({rows:,})" for reason, rows in found.excluded.items())
    lines = [
        f"Scored {found.rows:,} cases of {month} with the card {found.card}.",
        *([f"Not scored: {left_out}."] if left_out else []),
        *(f"Warning: {warning}" for warning in found.warnings),
        f"Scores: {out or found.scores}",
    ]
    return Result(found.model_dump(mode="json"), "\n".join(lines))
