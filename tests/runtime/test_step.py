import threading
from pathlib import Path

from scorewright.core.limits import limited_to
from scorewright.runtime.mapping import mapped
from scorewright.runtime.step import job, step
from scorewright.storage.workspace import Workspace


def test_threads_share_the_flow_run_and_make_a_common_step_once(prefect_server, tmp_path):
    from prefect.runtime import flow_run

    from scorewright.runtime.flow import flow

    made, together = [], threading.Barrier(3)

    @step("Double")
    def double(out: Path, number: int) -> int:
        made.append(number)
        return 2 * number

    def month(number):
        together.wait(60)
        return flow_run.name, double(0) + double(number)

    @flow("threads")
    def trial(project: Path, label: str):
        with job(Workspace(root=tmp_path)), limited_to(threads=3):
            return mapped("Month", month, [3, 1, 2], at_once=3)

    assert trial(Path("loans.toml"), "a/b") == [("threads loans a-b", n) for n in (6, 2, 4)]
    assert sorted(made) == [0, 1, 2, 3]
