"""The script that draws charts in the browser, which every page carries so as to open offline."""

import os
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from scorewright.storage.files import write_text

VEGA_LITE = "6.4"


@cache
def chart_script() -> str:
    """Vega, Vega-Lite and Vega-Embed. Bundling takes seconds, so the user's cache keeps a copy."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "scorewright"
    kept = folder / f"vega-lite-{VEGA_LITE}-{metadata.version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")

    import vl_convert

    # The stub demands a snippet, though the function has a default one.
    script = vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]
    with suppress(OSError):  # A read-only home costs only time.
        write_text(kept, script)
    return script
