"""The two ways for a test to run a flow: on a real Prefect server, or as a plain function."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest

from scorewright.runtime import session
from scorewright.runtime.embedded import EmbeddedServer
from scorewright.runtime.offline import stay_offline
from scorewright.runtime.redaction import restored


@cache
def _server_settings():
    # Cached, since each test module that imports a fixture gets its own copy of it.
    home = Path(tempfile.mkdtemp(prefix="prefect-home-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    server = EmbeddedServer(home)
    atexit.register(server.stop)
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_LOCAL_STORAGE_PATH": str(home / "storage"),
        "PREFECT_API_URL": server.url(),
        "PREFECT_API_AUTH_STRING": server.password,
    }


@pytest.fixture
def prefect_server(monkeypatch):
    """Point this test and its subprocesses at the shared server. Gives its settings."""
    stay_offline()
    settings = _server_settings()
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    from prefect.settings import temporary_settings

    with temporary_settings(settings):
        yield settings


@pytest.fixture
def without_prefect(request, monkeypatch):
    """Run flows whole, with their cache and redaction, but call their tasks directly.

    Recording a small run in Prefect costs as much as computing it, so this is for tests of what a
    flow computes. A test that also asks for `prefect_server` runs on the server.
    """
    if "prefect_server" in request.fixturenames:
        return
    from scorewright.runtime.flow import SafeFlow

    def call_flow(flow, *args, **kwargs):
        with restored():
            return flow.fn(*args, **kwargs)

    def call_task(task, task_run_id=None, *, parameters, dependencies):
        return task.fn(parameters["work"])

    def submit_task(runner, task, **arguments):
        return SimpleNamespace(task_run_id=uuid4(), result=lambda: call_task(task, **arguments))

    def refuse_server():
        pytest.fail("A test that runs a command needs the prefect_server fixture.")

    monkeypatch.setattr(SafeFlow, "__call__", call_flow)
    monkeypatch.setattr("prefect.task_engine.run_task_sync", call_task)
    monkeypatch.setattr("prefect.task_runners.ThreadPoolTaskRunner.submit", submit_task)
    monkeypatch.setattr("prefect.artifacts.create_markdown_artifact", lambda *_, **__: None)
    monkeypatch.setattr("prefect.events.emit_event", lambda *_, **__: None)
    monkeypatch.setattr(session, "EmbeddedServer", refuse_server)
