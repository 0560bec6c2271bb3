"""From a source's settings to its parts, wherever they lie."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from scorewright.core.values.text import name_key
from scorewright.intake.cells import ColumnSpec
from scorewright.intake.date_range import DateRange
from scorewright.intake.files import open_files
from scorewright.intake.parquet import open_parquet
from scorewright.intake.part import Part
from scorewright.intake.query import run_query
from scorewright.settings.sources import Source
from scorewright.storage.files import fingerprint

OpenedSource = tuple[list[Part], dict[str, str], list[str]]
"""The parts, the fingerprint of each by its label, and notes on what made them."""


def open_result(
    source: Source,
    label: str,
    folder: Path,
    specs: Mapping[str, ColumnSpec],
    date_range: DateRange | None,
    scratch: Path,
) -> OpenedSource:
    """Run a query into the folder `scratch`."""
    result, notes = scratch / "result", list[str]()
    specs = {name_key(column): spec for column, spec in specs.items()}
    if source.url:
        from scorewright.intake.postgres import fetch

        keys = {column for column, spec in specs.items() if spec.type == "key"}
        fetch(source, label, keys.union(map(name_key, source.text)), date_range, result)
        part = open_parquet(result, label)
    else:
        part, notes = run_query(source, label, folder, specs, date_range, result)
    return [part], {label: fingerprint(result)}, notes


def open_objects(source: Source, urls: Sequence[str], scratch: Path) -> OpenedSource:
    """Copy files from S3 into the folder `scratch`."""
    from scorewright.intake.s3 import download

    copies = download(urls, scratch)
    contents = {url: fingerprint(copy) for url, copy in copies.items()}
    return open_files(copies, source), contents, []
