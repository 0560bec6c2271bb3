"""What the monitoring pages share."""

from collections.abc import Sequence

import polars as pl

from scorewright.report.blocks import Tone

TITLES = {
    "live": "Monitoring",
    "challenger": "Challenger monitoring",
    "retrospective": "Retrospective monitoring",
}
VERDICT_TONES: dict[str, Tone] = {"keep": "good", "watch": "warning"}
VERDICT_TONES |= dict.fromkeys(("recalibrate", "refit", "rebuild", "fix"), "bad")
STABILITY_TONES: dict[str, Tone] = {
    "stable": "good",
    "too few rows": "plain",
    "investigate": "warning",
    "major shift": "bad",
}


def frame_of(rows: Sequence[tuple[object, ...]], *columns: str) -> pl.DataFrame:
    return pl.DataFrame(rows, list(columns), orient="row", infer_schema_length=None)
