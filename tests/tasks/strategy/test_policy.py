import numpy as np
import polars as pl
import pytest

from scorewright.core.card.scaling import Scaling
from scorewright.core.errors import InputError
from scorewright.report.page import render_page
from scorewright.settings.strategy import Cutoff, Grades
from scorewright.storage.table import Table
from scorewright.tasks.sample.undersampling import UNDERSAMPLED
from scorewright.tasks.strategy.cases import DecisionTables
from scorewright.tasks.strategy.policy import set_policy

SCALE = Scaling(points=600, odds=50, pdo=20)


def cases(rows=600):
    random = np.random.default_rng(0)
    scores, rejected = random.normal(540, 30, rows).round().astype(int), random.random(rows) < 0.2
    frame = pl.DataFrame(
        {
            "score": scores,
            "label": (random.random(rows) < SCALE.pd(scores)).astype(np.int8),
            "rejected": rejected,
            "old_score": scores + random.normal(0, 30, rows),
            "period_split": np.resize(["development", "validation"], rows),
            "x": random.random(rows),
        }
    )
    return frame.with_columns(
        label=pl.when(~pl.col("rejected")).then("label"),
        weight=1.0,
        scorable=True,
        exclusion=pl.lit(None, pl.String),
    )


def decided(folder, frame, **cutoff):
    frame = frame.with_columns(split=pl.when(pl.col("label").is_not_null()).then("period_split"))
    tables = {
        "cases": frame.drop("score", "x"),
        "features": frame.select("x"),
        "scores": frame.select("score", pd=SCALE.pd(frame["score"])),
    }
    stored = {name: Table.write(t, folder / f"in-{name}.parquet") for name, t in tables.items()}
    kept = DecisionTables(**stored, candidates=("x",), characteristics=("x",))
    return set_policy.work(folder, kept, SCALE, Grades(), Cutoff(**cutoff), "application", None)


@pytest.mark.parametrize(
    "frame",
    [
        cases(8),
        cases().with_columns(score=500),
        cases().with_columns(score=1000 - pl.col("score")),
        cases().with_columns(label=pl.col("label") * 0),
        cases().with_columns(old_score=pl.lit(None, pl.Float64)),
        cases().with_columns(period_split=pl.lit("development")),
    ],
    ids=["tiny", "constant", "reversed", "one class", "no old score", "no holdout"],
)
def test_odd_samples_still_get_grades_and_a_report(tmp_path, frame):
    found = decided(tmp_path, frame, gain=1, loss=5)
    assert found.tables["scores"].read()["grade"].null_count() == 0
    assert not found.policy.cutoffs
    page = render_page("", "", found.sections)
    assert "NaN" not in page[: page.index("<script>")]


def test_development_rows_play_no_part_in_the_cutoff(tmp_path):
    frame, rule = cases(), {"bad_rate": 0.1}
    held_out = pl.col("period_split") == "validation"
    spoilt = frame.with_columns(score=pl.when(held_out).then("score").otherwise(700))
    first, second = (decided(tmp_path, each, approve=rule).cutoffs for each in (frame, spoilt))
    assert first == second
    assert first[0].rows == 300


def test_undersampled_goods_are_not_counted_twice(tmp_path):
    frame = cases().with_columns(period_split=pl.lit("development"))
    dropped = frame.filter(label=0).with_columns(exclusion=pl.lit(UNDERSAMPLED))
    both = pl.concat([frame, dropped])
    first, second = (decided(tmp_path, each, approve=540).cutoffs for each in (frame, both))
    assert first == second


def test_segments_that_cover_everyone_leave_strays_the_cutoff_of_all(tmp_path):
    halves = [{"name": when, "when": when, "approve": 540} for when in ("x < 0.5", "x >= 0.5")]
    rule = {"approval_rate": 0.5}
    *_, strays = decided(tmp_path, cases(), approve=rule, segments=halves).cutoffs
    assert (strays.rows, strays.approval_rate) == (0, None)
    assert strays.approve_from == decided(tmp_path, cases(), approve=rule).cutoffs[0].approve_from


def test_a_missing_exposure_counts_as_the_mean_with_a_warning(tmp_path):
    settings = {"approve": 540, "gain": 1, "loss": 5}
    frame = cases().with_columns(x=pl.when(pl.col("x") < 0.7).then(3.0))
    found = decided(tmp_path, frame, exposure="x", **settings)
    per_account = decided(tmp_path, frame, **settings).cutoffs[0]
    assert found.cutoffs[0].expected_loss == pytest.approx(3 * per_account.expected_loss)
    assert any("have no 'x'" in warning for warning in found.warnings)


def test_an_old_cutoff_needs_an_old_score(tmp_path):
    with pytest.raises(InputError, match="old_score"):
        decided(tmp_path, cases().drop("old_score"), old_cutoff=500)
