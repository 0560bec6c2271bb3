"""A lender's files or query become one typed Parquet table."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from uuid import uuid4

import polars as pl

from scorewright.core.errors import InputError
from scorewright.core.features import folded
from scorewright.core.value import Value
from scorewright.intake.cells import Need
from scorewright.intake.files import find_files, open_files
from scorewright.intake.output import write_parquet
from scorewright.intake.query import open_query
from scorewright.intake.reader import Batch, Reader
from scorewright.settings.project import Project
from scorewright.settings.sources import Source
from scorewright.settings.tables import Codes, Reading
from scorewright.storage.files import fingerprint
from scorewright.storage.table import ROW, Table
from scorewright.tasks.step import Step

# Beside the table and not in the step's result, since a doubt quotes a cell.
_DOUBTS = "doubts.json"


class Intake(Value):
    table: Table
    label: str
    """The source, as messages should name it."""
    fingerprints: dict[str, str]
    """Of each input file, or of a query's result."""
    notes: tuple[str, ...] = ()
    """What was skipped or changed, counted."""


def read_source(
    name: str,
    source: Source,
    folder: Path,
    readings: Mapping[str, Reading],
    only: Sequence[str] | None = None,
    codes: Mapping[str, Codes] | None = None,
    unused: Callable[[str], bool] = lambda _: False,
    wanted: Callable[[str], bool] = lambda _: True,
    categories: Mapping[str, Codes] | None = None,
) -> Intake:
    """The typed table, reused while the files' contents are the same. A query always runs.

    `folder` is the project's. `only` names the columns to keep beside those in `readings`.
    A column in doubt is refused, unless it is `unused`: then it stays text. Files whose label is
    not `wanted` are passed over, unless none would be left. `categories` are a card's, by column.
    """
    if source.path is None:
        contents = {"query": uuid4().hex}
    else:
        files = find_files(source.path, folder)
        chosen = list(filter(wanted, files)) or files
        contents = {label: fingerprint(files[label]) for label in chosen}
    # Settings that do not bear on reading must not make the files be read again.
    bare = Source(**{setting: getattr(source, setting) for setting in Source.model_fields})
    found = Step(f"Read {name}", type_source)(
        name, bare, folder.absolute(), contents, readings, only, codes or {}, categories or {}
    )
    doubts = json.loads(found.table.path.with_name(_DOUBTS).read_bytes())
    for column, (message, private) in doubts.items():
        if not unused(column):
            raise InputError(message, private)
    return found


def unused_by(project: Project) -> Callable[[str], bool]:
    """Whether a column of the applications is no candidate, and no other setting mentions it."""
    features = project.settings.features
    others = project.settings.model_dump(
        mode="json",
        exclude_defaults=True,
        exclude={"applications": True, "features": {"ignore", "descriptions"}},
    )
    files = filter(Path.is_file, (project.folder / file for file in features.sql_files))
    sql = [file.read_text(encoding="utf-8", errors="replace") for file in files]
    mentions = folded(" ".join([*_texts(others), *sql]))
    ignored = set(map(folded, features.ignore))

    def unused(column: str) -> bool:
        left_out = features.use is not None or folded(column) in ignored
        return left_out and not re.search(rf"(?<!\w){re.escape(folded(column))}(?!\w)", mentions)

    return unused


def _texts(setting: object) -> Iterator[str]:
    if isinstance(setting, dict | list):
        for each in [*setting, *setting.values()] if isinstance(setting, dict) else setting:
            yield from _texts(each)
    else:
        yield str(setting)


def type_source(
    out: Path,
    name: str,
    source: Source,
    folder: Path,
    contents: Mapping[str, str],
    readings: Mapping[str, Reading],
    only: Sequence[str] | None,
    codes: Mapping[str, Codes],
    categories: Mapping[str, Codes],
) -> Intake:
    """Read a source into Parquet, with types that come from all of its rows."""
    label, scratch, path = source.path or f"the {name} query", out / "query", out / "typed.parquet"
    if source.query is None:
        parts = open_files({file: folder / file for file in contents}, source)
    else:
        parts = [open_query(source.query, label, folder, scratch)]
        contents = {label: fingerprint(scratch)}
    roles: dict[str, Reading] = {**dict.fromkeys(codes, "code"), **readings}
    needs = {column: Need(reading, codes.get(column, ())) for column, reading in roles.items()}
    held = {column: Need("category", listed) for column, listed in categories.items()}
    reader = Reader(parts, source, held | needs, only)
    reader.read(lambda batches: write_parquet(_numbered(batches), path))
    doubts = {column: (str(error), error.private) for column, error in reader.doubts.items()}
    (out / _DOUBTS).write_text(json.dumps(doubts), encoding="utf-8")
    scratch.unlink(missing_ok=True)
    return Intake(
        table=Table.at(path), label=label, fingerprints=dict(contents), notes=tuple(reader.notes())
    )


def _numbered(batches: Iterator[Batch]) -> Iterator[pl.DataFrame]:
    start = 0
    for batch in batches:
        rows = pl.int_range(start, start := start + batch.raw.height, eager=True)
        yield batch.typed.hstack([rows.alias(ROW)])
