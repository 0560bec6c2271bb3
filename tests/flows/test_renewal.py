from datetime import date
from functools import cache

import polars as pl
import pytest

from scorewright import flows
from scorewright.cli.main import main
from scorewright.core.errors import InputError
from scorewright.storage.runs import Run
from scorewright.tasks.monitoring.promotion import promote
from support.lender import AS_OF, SHIFT, write_lender


@cache
def _developed(base, method, **lender):
    folder = base / f"lender-{method}"
    folder.mkdir()
    project = write_lender(folder, f'[card]\nmethod = "{method}"\n', **lender)
    return project, Run(flows.develop(project, AS_OF).run_dir)


@pytest.fixture
def shifted(without_prefect, tmp_path_factory):
    return _developed(tmp_path_factory.getbasetemp(), "woe")


@pytest.fixture
def weakened(without_prefect, tmp_path_factory):
    return _developed(tmp_path_factory.getbasetemp(), "joint", debt_effect_later=0.1, a_month=2000)


def rows_of(run, split):
    return run.table("sample").read().filter(split=split)


def test_recalibrating_finds_the_shift_keeps_every_score_and_can_go_live(shifted):
    project, parent = shifted
    found = flows.recalibrate(project, parent.folder)
    child = Run(found.run_dir)

    assert child.card.characteristics == parent.card.characteristics
    both = child.table("scores").read().join(parent.table("scores").read(), on="id")
    assert both["score"].equals(both["score_right"])
    assert both["pd"].to_numpy() == pytest.approx(child.card.scaling.pd(both["score"]))
    line = found.recalibration
    assert line["intercept"] + (line["slope"] - 1) * -2 == pytest.approx(SHIFT, abs=0.25)
    held_out = child.summary["against_parent"]["validation"]
    assert held_out["new"]["mean_pd"] == pytest.approx(held_out["bad_rate"], rel=0.1)
    assert held_out["parent"]["mean_pd"] < 0.75 * held_out["bad_rate"]
    assert held_out["new"]["gini"] == held_out["parent"]["gini"]

    fitted_on = rows_of(child, "development")["month"]
    assert (fitted_on.min(), fitted_on.max()) == (date(2022, 10, 1), date(2023, 9, 1))
    assert child.documents()["baseline"]["baseline"]["rows"] == 12 * 500
    assert sum(found.exclusions.values()) + sum(m.rows for m in found.metrics.values()) == 12_000
    assert child.manifest.parent == parent.name
    assert parent.name in (child.folder / "report.html").read_text()
    promote(project, child.folder, "2023-11")
    assert flows.monitor(project, "2023-11").card == child.name


def test_a_long_run_bad_rate_sets_the_level_from_the_command_line(shifted, prefect_server, capsys):
    project, parent = shifted
    words = ["recalibrate", str(project), str(parent.folder), "--as-of", "2023-09"]
    assert main([*words, "--bad-rate", "0.03"]) == 0
    printed = capsys.readouterr().out
    child = Run(next(p for p in parent.folder.parent.iterdir() if p.name in printed))
    fitted = rows_of(child, "development").join(child.table("scores").read(), on="id")
    assert fitted["pd"].mean() == pytest.approx(0.03)
    assert fitted["month"].max() == date(2023, 6, 1)
    assert child.card.scaling.pdo == parent.card.scaling.pdo


def test_refitting_follows_a_weakened_effect_on_the_same_bins_and_label(weakened):
    project, parent = weakened
    edited = project.with_name("edited.toml")
    text = project.read_text().replace("window = 3", "window = 1")
    edited.write_text(text + '[features]\nignore = ["debt"]\n')
    found = flows.refit(edited, parent.folder, months=9)
    child = Run(found.run_dir)

    bins = ["characteristic", "bin"]
    old, new = parent.card.points_table(), child.card.points_table()
    assert old[bins].equals(new[bins])
    spread = pl.col("points").max() - pl.col("points").min()
    before, after = (t.filter(characteristic="debt").select(spread).item() for t in (old, new))
    assert after < before / 3
    assert found.window_months == child.manifest.settings["label"]["window"] == 3
    assert child.summary["against_parent"]["oot"]["gini_gain_interval"][0] > 0


def test_no_row_that_the_parent_was_fitted_on_is_judged_even_under_another_seed(shifted):
    project, parent = shifted
    reseeded = project.with_name("reseeded.toml")
    reseeded.write_text(project.read_text() + "[split]\nseed = 5\n")
    found = flows.refit(reseeded, parent.folder, months=24)
    child = Run(found.run_dir)
    judged = pl.concat([rows_of(child, "validation"), rows_of(child, "oot")])
    assert judged["month"].min() == date(2022, 1, 1)
    assert judged.join(rows_of(parent, "development"), on="id").is_empty()
    assert any("parent was itself fitted" in warning for warning in found.warnings)


def test_a_month_with_a_stuck_characteristic_must_be_mended_or_left_out(shifted):
    project, parent = shifted
    stuck = pl.when(pl.col("applied_on") == date(2023, 3, 1)).then(0).otherwise("debt")
    rows = pl.read_parquet(project.with_name("loans.parquet")).with_columns(debt=stuck)
    rows.write_parquet(project.with_name("stuck.parquet"))
    broken, text = project.with_name("stuck.toml"), project.read_text()
    broken.write_text(text.replace("loans.parquet", "stuck.parquet"))
    with pytest.raises(InputError, match="In 2023-03 'debt' is stuck at one value"):
        flows.refit(broken, parent.folder)
    broken.write_text(broken.read_text() + "[exclusions]\nstuck = \"applied_on = '2023-03-01'\"")
    child = Run(flows.refit(broken, parent.folder).run_dir)
    assert child.summary["exclusions"]["stuck"] == 500
    assert child.documents()["baseline"]["baseline"]["exclusions"] == {}


def test_what_would_give_a_wrong_card_is_refused(shifted, tmp_path):
    project, parent = shifted
    swapped = project.with_name("swapped.toml")
    swapped.write_text(project.read_text().replace('["bad"]', '["bad", "late"]'))
    for arguments, cause in [
        ((project, parent.folder, "2022-11"), "saw data up to 2022-12"),
        ((project, parent.folder, None, 0), "--months"),
        ((project, tmp_path), "not a run's folder"),
        ((swapped, parent.folder), r"\[label\] bad is not what"),
    ]:
        with pytest.raises(InputError, match=cause):
            flows.recalibrate(*arguments)
