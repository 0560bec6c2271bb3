"""Writing a file or folder whole or not at all, and fingerprinting a file."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import xxhash

DRAFT = ".draft-"
DRAFTS = f"{DRAFT}*"


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Give a hidden path to make a file or folder at, which becomes `path` only on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{DRAFT}{uuid4().hex[:12]}{''.join(path.suffixes)}")
    try:
        yield draft
        _flush(draft)
        draft.replace(path)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    """A file or a folder, if it is there."""
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


def _flush(draft: Path) -> None:
    # Without this a power cut can keep the rename and lose the contents.
    for file in (draft, *draft.rglob("*")):
        if file.is_file():
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())


def write_text(path: Path, text: str) -> None:
    with whole(path) as draft:
        draft.write_text(text, encoding="utf-8")


def fingerprint(path: Path) -> str:
    with path.open("rb") as handle:
        return hashlib.file_digest(handle, xxhash.xxh3_128).hexdigest()
