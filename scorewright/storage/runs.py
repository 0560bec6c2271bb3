"""A run's folder: written whole, and never changed once finished."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar
from uuid import uuid4

from polars.exceptions import PolarsError
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from scorewright.core.card import Card
from scorewright.core.errors import InputError
from scorewright.core.features import FeatureSet
from scorewright.core.months import Month
from scorewright.core.value import Value
from scorewright.settings.places import address_of, local_path
from scorewright.storage.bucket import fetch, fetch_folder, send_folder
from scorewright.storage.files import whole
from scorewright.storage.table import Place, Table

Document = TypeVar("Document")

# Only a finished run has it.
MANIFEST = "manifest.json"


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
    parent: str | None = None  # The name of the run that this one was derived from.
    as_of: Month | None
    settings: dict[str, Any]
    inputs: dict[str, dict[str, str]]
    versions: dict[str, str]
    code: str
    seed: int
    steps: tuple[StepTiming, ...]


class RunSummary(Value):
    """What a flow returns and `summary.json` holds."""

    run_dir: Place = Path()
    warnings: tuple[str, ...] = ()


class Run:
    """A finished run's folder. Documents and tables are named without their extension."""

    def __init__(self, folder: Path) -> None:
        self.folder = local_path(folder).resolve()
        if not self.has(MANIFEST):
            named = address_of(local_path(folder))
            raise InputError(f"{named} is not a run's folder: it holds no {MANIFEST}.")
        fetch_folder(self.folder, lambda file: file.suffix != ".parquet")  # Tables come when read.
        self.manifest = self.document("manifest", Manifest)

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def card(self) -> Card:
        return self.document("card", Card)

    @cached_property
    def features(self) -> FeatureSet:
        """How to build every column that the card reads."""
        return self.document("features", FeatureSet)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self.document("summary", dict[str, Any])

    def has(self, file: str) -> bool:
        return fetch(self.folder / file)

    def document(self, name: str, shape: type[Document]) -> Document:
        path = self._file(f"{name}.json")
        try:
            return TypeAdapter(shape).validate_json(path.read_bytes())
        except ValidationError as error:
            problems = error.errors()
        if any(p["loc"] == ("format_version",) and p["type"] == "literal_error" for p in problems):
            raise InputError(f"{path} is in a format that needs a later version of Scorewright.")
        where = ".".join(map(str, problems[0]["loc"])) or "the file"
        raise InputError(f"{path} is damaged. {where}: {problems[0]['msg']}.")

    def table(self, name: str) -> Table:
        path = self._file(f"{name}.parquet")
        try:
            return Table.at(path)
        except PolarsError:
            raise InputError(f"{path} is damaged: it cannot be read as Parquet.") from None

    def tables(self) -> dict[str, Table]:
        return {name: self.table(name) for name in self._names(".parquet")}

    def documents(self) -> dict[str, Any]:
        """Every JSON file but the manifest and the summary, as plain data."""
        names = [name for name in self._names(".json") if name not in ("manifest", "summary")]
        return {name: self.document(name, object) for name in names}

    def _names(self, suffix: str) -> list[str]:
        fetch_folder(self.folder, lambda file: file.suffix == suffix)
        files = sorted(self.folder.rglob(f"*{suffix}"))
        return [file.relative_to(self.folder).as_posix().removesuffix(suffix) for file in files]

    def _file(self, file: str) -> Path:
        if not self.has(file):
            raise InputError(f"The {self.manifest.flow} run {self.folder} holds no {file}.")
        return self.folder / file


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
    send_folder(folder, MANIFEST)
