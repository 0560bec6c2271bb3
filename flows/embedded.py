"""A Prefect server on loopback, in a child process that cannot outlive this one."""

import os
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from scorewright.flows.offline import SWITCHES

START_SECONDS = 300
STOP_SECONDS = 10
_SETTINGS = {
    "PREFECT_SERVER_API_BASE_PATH": "/api",
    "PREFECT_SERVER_UI_ENABLED": "false",
    # No flow of ours uses a block, and registering them is a good part of the start.
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
}


class EmbeddedServer:
    """Starts at once and in the background. Runs are recorded in the Prefect home's database."""

    def __init__(self, home: Path | None = None) -> None:
        # Loopback is open to every user of the machine.
        self.password = f"scorewright:{secrets.token_urlsafe()}"
        settings = {**SWITCHES, **_SETTINGS, "PREFECT_SERVER_API_AUTH_STRING": self.password}
        self._log = TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("server_process.py")],
            env=os.environ | settings | ({"PREFECT_HOME": str(home)} if home else {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C must leave it up, to record how the run ended.
        )
        self._port = 0
        self._listener = threading.Thread(target=self._hear_port, daemon=True)
        self._listener.start()

    @property
    def starting(self) -> bool:
        return self._listener.is_alive()

    def url(self) -> str:
        """Wait until the server answers."""
        self._listener.join(START_SECONDS)
        if not self._port:
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace")[-2_000:]
            raise ConnectionError(f"The embedded Prefect server did not start.\n{last_words}")
        return f"http://127.0.0.1:{self._port}/api"

    def stop(self) -> None:
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        self.process.kill()
        self.process.wait()
        self._listener.join()
        self.process.stdout.close()
        self._log.close()

    def _hear_port(self) -> None:
        assert self.process.stdout
        self._port = int(self.process.stdout.readline() or 0)
