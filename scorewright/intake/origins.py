"""From a source's settings to its parts, wherever they lie."""

from collections.abc import Container, Sequence
from pathlib import Path

from scorewright.intake.files import open_files, open_parquet
from scorewright.intake.part import Part
from scorewright.intake.query import run_query
from scorewright.intake.span import Span
from scorewright.settings.sources import Source
from scorewright.storage.files import fingerprint

Opened = tuple[list[Part], dict[str, str]]
"""The parts, and the fingerprint of each by its label."""


def open_result(
    source: Source, label: str, folder: Path, keys: Container[str], span: Span | None, scratch: Path
) -> Opened:
    """Run a query into the folder `scratch`."""
    result = scratch / "result"
    if source.url:
        from scorewright.intake.postgres import fetch

        fetch(source, label, keys, span, result)
    else:
        run_query(source.query or "", label, folder, result)
    return [open_parquet(result, label)], {label: fingerprint(result)}


def open_objects(source: Source, urls: Sequence[str], scratch: Path) -> Opened:
    """Copy files from S3 into the folder `scratch`."""
    from scorewright.intake.s3 import download

    copies = download(urls, scratch)
    return open_files(copies, source), {url: fingerprint(copy) for url, copy in copies.items()}
