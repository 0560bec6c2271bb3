import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from scorewright.cli.main import main
from scorewright.core.errors import InputError
from scorewright.core.values.months import add_months
from scorewright.settings.project import load_project
from scorewright.storage.live import Promotions
from scorewright.storage.runs import seal
from scorewright.storage.workspace import Workspace
from scorewright.tasks.monitoring.model import choose_card
from scorewright.tasks.monitoring.promotion import promote, roll_back
from support.stored import unpack


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("released"))


@pytest.fixture
def project(released, tmp_path):
    shutil.copytree(released[1], tmp_path / "template", ignore=shutil.ignore_patterns("*.html"))
    return Path(shutil.copy(released[0], tmp_path))


def edit(file, change):
    document = json.loads(file.read_text())
    change(document)
    file.write_text(json.dumps(document))


def run(project, name, passed=True, of=None, sealed=True):
    """A copy of the released run, by default with the fingerprints that runs have today."""
    folder = shutil.copytree(project.parent / "template", project.parent / "workspace/runs" / name)
    edit(folder / "summary.json", lambda summary: summary.update(gates_passed=passed))
    if of:
        edit(folder / "manifest.json", lambda manifest: manifest.update(project=of))
    if sealed:
        seal(folder)
    return folder


def history(project):
    return Promotions(Workspace(root=project.parent / "workspace"))


def live(project, month):
    return choose_card(load_project(project), date(2024, month, 1), None).folder.name


def test_roll_backs_add_to_the_history_and_leave_the_past_alone(project):
    for name, month in (("a", "2024-01"), ("b", "2024-03"), ("c", "2024-05")):
        promote(project, run(project, name), month)
    promote(project, project.parent / "workspace/runs/c", "2024-05")
    before = history(project).entries()
    roll_back(project, "2024-06")
    roll_back(project, "2024-07")
    assert "".join(live(project, month) for month in range(1, 9)) == "aabbcbaa"
    assert history(project).entries()[:-2] == before
    with pytest.raises(InputError, match="no earlier live card"):
        roll_back(project)


def test_a_failed_gate_needs_a_reason(project, capsys):
    failed = str(run(project, "a", passed=False))
    assert main(["promote", str(project), failed]) == 2
    assert main(["promote", str(project), failed, "--force", " "]) == 2
    assert main(["promote", str(project), failed, "--force", "Committee, 3 May"]) == 0
    assert main(["promote", str(project), "--history"]) == 0
    assert capsys.readouterr().out.count("Committee, 3 May") == 2
    (entry,) = history(project).entries()
    assert entry.effective == entry.recorded.date().replace(day=1)


def test_another_projects_run_and_an_edited_card_are_refused(project):
    with pytest.raises(InputError, match="another project: 'cards'"):
        promote(project, run(project, "a", of="cards"))
    promote(project, own := run(project, "b"), "2024-01")
    (own / "card.json").write_text("{}")
    with pytest.raises(InputError, match="changed since it was promoted"):
        live(project, 2)


def test_promotions_at_once_are_all_kept(project):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: promote(project, run(project, name)), "abcdefgh"))
    assert sorted(entry.run.name for entry in history(project).entries()) == list("abcdefgh")


EDITS = {
    "features.json": lambda features: features["definitions"].pop(),
    "baseline.json": lambda frozen: frozen["baseline"]["characteristics"][0]["points"].reverse(),
    "card.json": lambda card: card.clear(),
    "manifest.json": lambda manifest: manifest["settings"].pop("gates"),
}
# These still make sense, so only a fingerprint shows them.
QUIET_EDITS = {
    "features.json": lambda features: features.update(specials={"age": [99]}),
    "baseline.json": lambda frozen: frozen.update(samples_until="2020-01"),
    "manifest.json": lambda manifest: manifest["settings"].update(exclusions={}),
}


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("file", [*EDITS, "summary.json", "fit.json", "sample.parquet"])
def test_a_damaged_run_is_not_promoted_even_by_force(project, file, sealed):
    folder = run(project, "a", sealed=sealed)
    if file in EDITS:
        edit(folder / file, EDITS[file])
    else:
        (folder / file).write_bytes((folder / file).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"{file}.* damaged|damaged.*{file}"):
        promote(project, folder, "2024-01", force="A trial")
    assert not history(project).entries()


def test_an_edited_summary_passes_no_gate_and_a_missing_file_is_damage(project):
    folder = run(project, "a", passed=False)
    edit(folder / "summary.json", lambda summary: summary.update(gates_passed=True))
    with pytest.raises(InputError, match=r"summary\.json is damaged"):
        promote(project, folder)
    (run(project, "b") / "scores.parquet").unlink()
    with pytest.raises(InputError, match=r"scores\.parquet is missing"):
        promote(project, folder.with_name("b"))


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("file", QUIET_EDITS)
def test_a_run_edited_after_its_promotion_is_refused(project, file, sealed):
    promote(project, folder := run(project, "a", sealed=sealed), "2024-01")
    edit(folder / file, QUIET_EDITS[file])
    for use in (lambda: live(project, 2), lambda: promote(project, folder, "2024-03")):
        with pytest.raises(InputError, match=f"{file} is damaged"):
            use()


@pytest.mark.parametrize("file", EDITS)
def test_a_first_format_promotion_opens_until_its_run_is_damaged(tmp_path, file):
    project, folder = unpack(tmp_path)
    assert live(project, 4) == folder.name
    edit(folder / file, EDITS[file])
    with pytest.raises(InputError, match="damaged"):
        live(project, 4)


def test_a_card_is_not_live_in_the_months_of_its_own_samples(project):
    folder = run(project, "a")
    sample = pl.read_parquet(folder / "sample.parquet").drop_nulls("split")
    last = sample["month"].max()
    for challenger in (False, True):
        with pytest.raises(InputError, match=f"samples of a run to {last:%Y-%m}"):
            promote(project, folder, f"{last:%Y-%m}", challenger=challenger)
    assert promote(project, folder, "2022-06", force="Replaying").forced == "Replaying"
    roles = [choose_card(load_project(project), add_months(last, n), None).role for n in (0, 1)]
    assert roles == ["retrospective", "live"]
    assert promote(project, run(project, "b"), f"{add_months(last, 1):%Y-%m}").forced is None
    with pytest.raises(InputError, match="samples of a run to"):
        roll_back(project, f"{last:%Y-%m}")
