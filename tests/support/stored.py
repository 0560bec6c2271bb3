"""The workspace of the first format: a run, live from April 2024, and that month's monitoring."""

import tarfile
from pathlib import Path

ARCHIVES = Path(__file__).parents[1] / "stored"


def unpack(folder, name="format-1"):
    """Gives the project file and the run's folder."""
    with tarfile.open(ARCHIVES / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    (run,) = (folder / "workspace" / "runs").iterdir()
    return folder / "project.toml", run
