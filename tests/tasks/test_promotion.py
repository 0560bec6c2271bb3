import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import pytest

from scorewright.cli.main import main
from scorewright.core.errors import InputError
from scorewright.settings.project import load_project
from scorewright.storage.live import Promotions
from scorewright.storage.runs import Manifest
from scorewright.storage.workspace import Workspace
from scorewright.tasks.promotion import promote, roll_back
from scorewright.tasks.watched import card_for


@pytest.fixture
def project(tmp_path):
    path = tmp_path / "loans.toml"
    path.write_text('[applications]\npath = "loans.csv"\n[label]\ncolumn = "bad"\n')
    return path


def run(project, name, passed=True, of="loans"):
    folder = project.parent / "workspace/runs" / name
    folder.mkdir(parents=True)
    manifest = Manifest(
        flow="develop",
        project=of,
        created=datetime.now(UTC),
        as_of=None,
        settings={"kind": "application"},
        inputs={},
        versions={},
        code="",
        seed=0,
        steps=(),
    )
    (folder / "manifest.json").write_text(manifest.model_dump_json())
    for file in ("summary", "card", "features", "baseline"):
        (folder / f"{file}.json").write_text(json.dumps({"gates_passed": passed}))
    return folder


def history(project):
    return Promotions(Workspace(root=project.parent / "workspace"))


def live(project, month):
    return card_for(load_project(project), date(2024, month, 1), None, True).folder.name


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
