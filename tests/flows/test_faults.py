import signal

import pytest

from scorewright import flows
from scorewright.storage.files import fingerprint
from scorewright.storage.runs import Run
from scorewright.tasks.monitoring.promotion import promote
from support.commands import Command
from support.lender import AS_OF, steps_of, write_lender


@pytest.fixture
def project(prefect_server, tmp_path):
    return write_lender(tmp_path, a_month=200)


def contents(folder):
    return {file: fingerprint(file) for file in folder.rglob("*") if file.is_file()}


def leftovers(project):
    return [*project.parent.rglob(".draft-*"), *project.parent.rglob("*.unfinished")]


def runs(project):
    return sorted((project.parent / "workspace" / "runs").glob("[0-9]*"))


def test_a_run_killed_again_and_again_is_finished_by_the_next(project):
    first = flows.develop(project, "2022-11").run_dir
    before = contents(first)
    for place in ("split_sample-*/*", "evaluate_card-*/*", "runs/.draft-*"):
        status, errors = Command("develop", project, "--as-of", AS_OF, killed_at=place).ending()
        assert status == -signal.SIGKILL, errors
        # The step that was under way also leaves its lock, which marks no folder.
        marks = [path for path in leftovers(project) if not path.name.endswith("-lock")]
        halves = [path for path in marks if path.with_suffix("").exists()]
        assert len([path for path in halves if path.parent.name != "spill"]) == 1
        assert runs(project) == [first]

    resumed = flows.develop(project, AS_OF).run_dir
    assert all(steps_of(resumed).values())
    assert not leftovers(project)
    assert contents(first) == before
    elsewhere = project.with_name("elsewhere.toml")
    elsewhere.write_text('workspace = "untouched"' + project.read_text())
    assert Run(resumed).card == Run(flows.develop(elsewhere, AS_OF).run_dir).card


def test_a_full_disk_is_one_line_and_the_next_run_completes(project):
    first = flows.develop(project, AS_OF).run_dir
    before = contents(first)

    status, errors = Command("develop", project, "--as-of", AS_OF, largest_file=200_000).ending()
    (complaint,) = [line for line in errors.splitlines() if not line.endswith((" s", "reused"))]
    assert status == 1
    assert "Make room for" in complaint
    assert runs(project) == [first]
    assert not leftovers(project)
    assert contents(first) == before
    assert Run(flows.develop(project, AS_OF).run_dir).card == Run(first).card


def test_two_developments_at_once_give_the_same_card(project):
    for status, errors in map(Command.ending, [Command("develop", project) for _ in range(2)]):
        assert status == 0, errors
    one, other = map(Run, runs(project))
    assert one.card == other.card
    assert one.table("scores").read().equals(other.table("scores").read())
    assert not leftovers(project)


def test_a_month_that_is_killed_and_then_run_twice_at_once_is_stored_once(project):
    promote(project, flows.develop(project, AS_OF).run_dir, "2023-01", force="A small sample.")
    words = "monitor", project, "--month", "2023-03"
    status, errors = Command(*words, killed_at="2023-03/.draft-*").ending()
    assert status == -signal.SIGKILL, errors
    for status, errors in map(Command.ending, [Command(*words) for _ in range(2)]):
        assert status == 0, errors
    found = flows.monitor(project, "2023-03")
    assert (found.status, found.rows) == ("unchanged", 200)
    assert list(found.run_dir.parent.iterdir()) == [found.run_dir]
    assert not leftovers(project)
