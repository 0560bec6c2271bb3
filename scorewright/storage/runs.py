"""A run's folder: written whole, and never changed once finished."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from pydantic_core import to_json

from scorewright.core.months import Month
from scorewright.core.value import Value
from scorewright.storage.files import whole
from scorewright.storage.table import Table


class StepTiming(Value):
    step: str
    seconds: float
    reused: bool


class Manifest(Value):
    """What went into a run. `settings` is plain data, so it opens whatever settings come later."""

    format_version: Literal[1] = 1
    flow: str
    project: str
    created: datetime
    as_of: Month | None
    settings: dict[str, Any]
    inputs: dict[str, dict[str, str]]
    versions: dict[str, str]
    code: str
    seed: int
    steps: tuple[StepTiming, ...]


class RunSummary(Value):
    """What a flow returns and `summary.json` holds."""

    run_dir: Path = Path()
    warnings: tuple[str, ...] = ()


class RunDraft:
    """A run's files as they are being written. `folder` is where they will be."""

    def __init__(self, draft: Path, folder: Path, created: datetime) -> None:
        self.draft, self.folder, self.created = draft, folder, created

    def text(self, name: str, text: str) -> None:
        (self.draft / name).write_text(text, encoding="utf-8")

    def json(self, name: str, value: object) -> None:
        (self.draft / name).write_bytes(to_json(value, indent=2) + b"\n")

    def copy(self, name: str, table: Table) -> None:
        (self.draft / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(table.path, self.draft / name)


@contextmanager
def new_run(parent: Path) -> Iterator[RunDraft]:
    """A folder named for the time in UTC, so that runs sort from oldest to newest."""
    created = datetime.now(UTC).replace(microsecond=0)
    folder = parent / f"{created:%Y%m%d-%H%M%S}-{uuid4().hex[:6]}"
    with whole(folder) as draft:
        draft.mkdir()
        yield RunDraft(draft, folder, created)
