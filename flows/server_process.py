"""The embedded server's process. It prints its port when ready, and ends when its input closes.

The system closes that pipe however the parent dies, so not even SIGKILL leaves an orphan.
"""

import asyncio
import gc
import os
import sqlite3
import sys
import threading
import time
from contextlib import closing

GRACE_SECONDS = 8


async def serve(serving: threading.Event, dismissed: threading.Event) -> None:
    announcements, sys.stdout = sys.stdout, sys.stderr
    gc.disable()  # The imports make millions of lasting objects, and collecting them is futile.
    import prefect.main  # noqa: F401
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    app = create_app(ephemeral=True)
    config = uvicorn.Config(app, host="127.0.0.1", port=0, log_level="error", lifespan="on")
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    home = get_current_settings().home
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Two servers must not migrate one database at once. SQLite's lock works on every system.
    with closing(sqlite3.connect(home / "scorewright-start.lock", timeout=300)) as lock:
        lock.execute("begin exclusive")
        serving.set()
        await server.startup()
    gc.freeze()
    gc.enable()
    print(server.servers[0].sockets[0].getsockname()[1], file=announcements, flush=True)
    await asyncio.to_thread(dismissed.wait)
    await server.shutdown()
    os._exit(0)  # Everything is stored. Tearing down the modules would only keep the user waiting.


def watch_parent(serving: threading.Event, dismissed: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    dismissed.set()
    if serving.is_set():
        time.sleep(GRACE_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    signals = threading.Event(), threading.Event()
    threading.Thread(target=watch_parent, args=signals, daemon=True).start()
    asyncio.run(serve(*signals))
