"""Reading a source as a project does, with no Prefect. Import the `steps_run_directly` fixture."""

import pytest

from scorewright.runtime.step import Step
from scorewright.settings.sources import Source
from scorewright.tasks.inputs.reading import read_source


@pytest.fixture
def steps_run_directly(monkeypatch, tmp_path_factory):
    def call(step, *args, **kwargs):
        return step.work(tmp_path_factory.mktemp("out"), *args, **kwargs)

    monkeypatch.setattr(Step, "__call__", call)


def rows_of(folder, roles=None, date_range=None, **source):
    found = read_source("loans", Source(**source), folder, roles or {}, date_range=date_range)
    return found.table.read().drop("__row").rows()
