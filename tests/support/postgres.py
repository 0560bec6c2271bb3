"""A PostgreSQL server of the tests' own, on loopback. Import the `postgres` fixture to use it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


def _program(name):
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default="")
    assert found, "Install PostgreSQL's server, such as Debian's postgresql package."
    return str(found)


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def postgres_server():
    """Gives the URL of an empty database."""
    owner = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    password, port = secrets.token_hex(16), _free_port()
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:

        def run(name, *arguments):
            command = [_program(name), "--pgdata", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(Path(folder, "password"), owner)
        access = "--username=tester", "--pwfile=password", "--auth=scram-sha-256"
        run("initdb", *access, "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log", "server.log", "--options", options)
        try:
            yield f"postgresql://tester:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as url:
        yield url
