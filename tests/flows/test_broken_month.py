"""A column that breaks in a month, in scoring and in monitoring."""

import polars as pl
import pytest

from scorewright import flows
from scorewright.core.errors import InputError
from scorewright.storage.runs import Run
from scorewright.tasks.monitoring.promotion import promote
from support.card_sets import segmented_loans
from support.projects import QUICK, labelled_project


@pytest.mark.usefixtures("without_prefect")
def test_a_zero_from_the_tenth_is_refused_by_its_day_unless_forced(tmp_path):
    day = pl.col("on").str.to_date().dt.replace(day=pl.col("key") % 28 + 1)
    frame = segmented_loans(3600).with_columns(on=day, key=pl.format("={}", "key"))
    late, out = pl.col("on") >= pl.date(2023, 12, 10), tmp_path / "scores.csv"

    def project_of(rows):
        return labelled_project(tmp_path, rows, 'id = "key"\ndate = "on"')

    project = project_of(frame)
    promote(project, flows.develop(project).run_dir, "2023-12", force="a small sample")
    project_of(frame.with_columns(debt=pl.when(late).then(0).otherwise("debt")))
    with pytest.raises(InputError, match=r"not scored. 'debt' is stuck .* from 2023-12-10 to"):
        flows.score_month(project, "2023-12", out=out)
    assert not [*tmp_path.glob("scores.csv"), *tmp_path.glob("workspace/scores/**/*.parquet")]
    with pytest.raises(InputError, match="never overwritten"):
        flows.score_month(project, "2023-12", out=tmp_path / "loans.csv", force=True)

    scored = flows.score_month(project, "2023-12", out=out, force=True)
    assert (scored.rows, scored.guarded_cells, pl.read_csv(out).height) == (300, 300, 300)
    month = flows.monitor(project, "2023-12")
    assert (month.verdict, month.reasons) == ("fix", scored.forced)


@pytest.mark.usefixtures("without_prefect")
def test_a_column_that_only_a_cutoff_reads_is_checked_too(tmp_path):
    frame = segmented_loans(3600).with_columns(age=18 + pl.col("key") % 50)
    young = '[[cutoff.segments]]\nname = "young"\nwhen = "age < 25"\napprove = 560'
    rest = f"{QUICK}\n[features]\nuse = ['debt', 'bureau_score']\n[cutoff]\napprove = 540\n{young}"

    def project_of(age):
        changed = pl.when(pl.col("on") >= "2023-12").then(age).otherwise("age")
        rows = frame.with_columns(age=changed)
        return labelled_project(tmp_path, rows, 'id = "key"\ndate = "on"', rest)

    project = project_of("age")
    run = flows.develop(project).run_dir
    assert "age" not in Run(run).card.names
    assert flows.score_month(project, "2023-12", run).rows == 300
    with pytest.raises(InputError, match=r"not scored. 'age' is missing in every row"):
        flows.score_month(project_of(None), "2023-12", run)
    month = flows.monitor(project_of(pl.col("age") * 12), "2023-12", run)
    assert month.verdict == "fix"
    assert month.reasons == (
        "'age' seems to be in other units in every row: its values are about 12 times too large.",
    )
