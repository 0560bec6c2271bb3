"""Reading a file, glob or folder outside a project."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from scorewright.intake.cells import ColumnSpec
from scorewright.intake.files import find_files, open_files
from scorewright.intake.reader import Reader
from scorewright.settings.sources import FileFormat


def read_columns(
    path: Path, form: FileFormat, specs: Mapping[str, ColumnSpec]
) -> tuple[pl.DataFrame, list[str]]:
    """The needed columns under the names given, and notes on what was skipped or changed."""
    reader = Reader(open_files(find_files(str(path), Path.cwd()), form), form, specs, only=())
    frame = reader.read(lambda batches: pl.concat(batch.typed for batch in batches), raw=False)
    return frame, reader.notes()
