"""One real Prefect server on loopback, with a temporary home, for all tests of flows."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

import pytest

from scorewright.runtime.embedded import EmbeddedServer
from scorewright.runtime.offline import stay_offline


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
