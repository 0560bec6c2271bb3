"""An `s3://` address stands for a place in this machine's cache, so all code reads local paths."""

import hashlib
import os
from pathlib import Path

from scorewright.core.errors import InputError

_SCHEME = "s3:/"  # A Path keeps only one of the two slashes.


def cache_folder() -> Path:
    """One for each server, since two may have a bucket of the same name."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    server = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    name = f"s3-{hashlib.sha256(server.encode()).hexdigest()[:8]}" if server else "s3"
    return home.resolve() / "scorewright" / name


def local_path(place: str | os.PathLike[str]) -> Path:
    text = os.fspath(place)
    if not text.startswith(_SCHEME):
        return Path(text)
    parts = [part for part in text.removeprefix(_SCHEME).split("/") if part]
    if not parts or {".", ".."} & set(parts):
        raise InputError(f"{text} is not an address such as s3://bucket/prefix.")
    return cache_folder().joinpath(*parts)


def is_remote(path: Path) -> bool:
    return cache_folder() in path.parents


def address_of(path: Path) -> str:
    """What any machine knows the path by."""
    return f"s3://{path.relative_to(cache_folder()).as_posix()}" if is_remote(path) else str(path)
