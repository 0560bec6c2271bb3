"""Keep a workspace of the synthetic demo, as this version writes it, for later ones to open.

python tests/stored/keep.py tests/stored/format-N.tar.xz

Run it once for each released format. An archive is never made again.
"""

import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from scorewright import flows
from scorewright.storage.runs import seal
from scorewright.synthetic import write_demo
from scorewright.tasks.monitoring.promotion import promote


def anonymous(member):
    left_out = "steps" in Path(member.name).parts or Path(member.name).name.startswith(".")
    member.uname = member.gname = ""
    return None if left_out else member


def with_relative_paths(folder):
    for summary in folder.glob("workspace/**/summary.json"):
        summary.write_text(summary.read_text().replace(f"{folder}/", ""))


with TemporaryDirectory() as name, tarfile.open(sys.argv[1], "x:xz") as archive:
    folder = Path(name).resolve()
    project = write_demo(folder, 6_000)
    run = flows.develop(project, "2024-03")
    with_relative_paths(folder)
    seal(run.run_dir)
    promote(project, run.run_dir, "2024-04", force="A small sample")
    flows.monitor(project, "2024-04")
    with_relative_paths(folder)
    for kept in ("project.toml", "workspace"):
        archive.add(folder / kept, kept, filter=anonymous)
