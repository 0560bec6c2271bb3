"""`scorewright serve` as a real process, and a webhook's receiver, both on loopback."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx

FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


def eventually(look, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.3)
    return found


def own_environment(home, **settings):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    return kept | {"PREFECT_HOME": str(home), "DO_NOT_TRACK": "1"} | settings


class Served:
    def __init__(self, process, log, password):
        self.process, self.log = process, log
        eventually(lambda: "UI: " in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        self.address = re.search("UI: (.*)", log.read_text())[1]
        self.password = password or self.shell(re.search("  (cat .*)", log.read_text())[1]).strip()
        auth = tuple(self.password.split(":"))
        self.api = httpx.Client(
            base_url=f"{self.address}/api", auth=auth, timeout=60, trust_env=False
        )

    def shell(self, script):
        """As in another terminal of the user's. Gives what it prints."""
        env = own_environment(self.log.with_name("terminal-home"))
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        done = subprocess.run(
            ["sh", "-ec", script], env=env, cwd=self.log.parent, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def post(self, path, **body):
        return self.api.post(path, json=body).raise_for_status().json()

    def deployment(self, flow, name="loans"):
        return self.api.get(f"/deployments/name/{flow}/{name}").raise_for_status().json()

    def runs(self, flow, name="loans"):
        wanted = {"id": {"any_": [self.deployment(flow, name)["id"]]}}
        return self.post("/flow_runs/filter", deployments=wanted, sort="EXPECTED_START_TIME_ASC")

    def start(self, flow, name="loans", **body):
        return self.post(
            f"/deployments/{self.deployment(flow, name)['id']}/create_flow_run", **body
        )

    def ended(self, run):
        def look():
            now = self.api.get(f"/flow_runs/{run['id']}").json()
            return now["state_type"] in FINAL and now

        return eventually(look)

    def artifacts(self, run):
        found = self.post("/artifacts/filter", artifacts={"flow_run_id": {"any_": [run["id"]]}})
        return {each["key"]: each["data"] for each in found}


@contextmanager
def serving(project, password=None, **settings):
    """`password` is the user's own, which the caller has told Prefect of."""
    log = project.with_name("serve.log")
    # As in a clone's root, the working folder has a package of our name, which must not be used.
    decoy = project.with_name("started-in") / "scorewright"
    decoy.mkdir(parents=True, exist_ok=True)
    (decoy / "__init__.py").write_text("raise ImportError('the decoy')")
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "scorewright", "serve", project, "--port", "0"],
            env=own_environment(project.with_name("prefect-home"), **settings),
            cwd=decoy.parent,
            stdout=output,
            stderr=output,
        )
    try:
        yield Served(process, log, password)
    finally:
        process.terminate()
        process.wait(90)


@contextmanager
def receiver():
    """Gives its address, and the list of the JSON bodies that it has been sent."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()
