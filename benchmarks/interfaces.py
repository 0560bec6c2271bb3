"""The ways in: a command, a Python call and a deployment, each timed with its peak memory."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from harness import Run

SCOREWRIGHT = [sys.executable, "-P", "-m", "scorewright"]


@contextmanager
def watching(pid):
    """Gives a list whose one item becomes the most that a process and its children held, in MB."""
    peak, done = [0.0], threading.Event()

    def watch():
        while not done.wait(0.1):
            with suppress(psutil.Error):
                family = [(root := psutil.Process(pid)), *root.children(recursive=True)]
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in family) / 2**20)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def program(*words):
    """A whole process, from its start. The value is what it printed."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen([*map(str, words)], stdout=subprocess.PIPE, stderr=errors)
        with process.stdout, watching(process.pid) as peak:
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            raise SystemExit(errors.read().decode()[-3000:])
    # Sampling can miss a short peak. The system's own figure starts at that of this process.
    inherited = usage.ru_maxrss <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    most = peak[0] if inherited else max(peak[0], usage.ru_maxrss / 2**10)
    return Run(seconds, usage.ru_utime + usage.ru_stime, most, printed)


def command(*words):
    run = program(*SCOREWRIGHT, *words, "--json")
    return run._replace(value=json.loads(run.value))


@contextmanager
def environment(**variables):
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def running_server():
    from scorewright.runtime.embedded import EmbeddedServer

    with tempfile.TemporaryDirectory() as home:
        server = EmbeddedServer(Path(home))
        try:
            where = {"PREFECT_API_URL": server.url(), "PREFECT_API_AUTH_STRING": server.password}
            with environment(PREFECT_HOME=home, **where):
                yield
        finally:
            server.stop()


@contextmanager
def served(project):
    """Gives a function that runs a deployment, timed from its request to its end."""
    import httpx

    line = [*SCOREWRIGHT, "serve", str(project), "--port", "0"]
    with tempfile.TemporaryDirectory() as home:
        own = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        process = subprocess.Popen(
            line, env=own | {"PREFECT_HOME": home}, stderr=subprocess.PIPE, text=True
        )
        address = next(text.split()[1] for text in process.stderr if text.startswith("UI: "))
        threading.Thread(target=process.stderr.read, daemon=True).start()
        auth = tuple(Path(home, "scorewright-password").read_text().strip().split(":"))
        api = httpx.Client(base_url=f"{address}/api", auth=auth, trust_env=False, timeout=60)

        def deployment(name, **parameters):
            (found,) = api.post(
                "/deployments/filter", json={"flows": {"name": {"any_": [name]}}}
            ).json()
            start = time.perf_counter()
            with watching(process.pid) as peak:
                asked = f"/deployments/{found['id']}/create_flow_run"
                run = api.post(asked, json={"parameters": parameters}).json()
                while run["state_type"] in ("SCHEDULED", "PENDING", "RUNNING"):
                    time.sleep(0.25)
                    run = api.get(f"/flow_runs/{run['id']}").json()
            if run["state_type"] != "COMPLETED":
                raise SystemExit(run["state"]["message"])
            return Run(time.perf_counter() - start, 0.0, peak[0], None)

        try:
            yield deployment
        finally:
            process.terminate()
            process.wait()
