"""Keeping the cache in step with its bucket, which is the truth.

Each function takes a local path, and for one outside the cache only looks at the disk.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from uuid import uuid4

from scorewright.settings.places import address_of, cache_folder, is_remote
from scorewright.storage.files import whole, write_text
from scorewright.storage.remote import calling, objects_under

_AT_ONCE = 8
_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict")
# An object's size and the second at which it was written. Its copy carries both.
Stamp = tuple[int, int]


def fetch(file: Path) -> bool:
    """Bring the file up to date. Gives whether there is one."""
    if not is_remote(file):
        return file.is_file()
    if (stamp := _stamp(file)) is None:
        return False
    _download(file, stamp)
    return True


def fetch_folder(folder: Path, wanted: Callable[[Path], bool] = lambda file: True) -> None:
    if is_remote(folder):
        stamps = {file: stamp for file, stamp in _listing(folder).items() if wanted(file)}
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(_download, stamps, stamps.values()))


def find(folder: Path, pattern: str) -> list[Path]:
    """The files that match a glob without `**`, sorted, whether or not they have been fetched."""
    if not is_remote(folder):
        return sorted(folder.glob(pattern))
    depth = len(folder.parts) + len(Path(pattern).parts)
    return sorted(f for f in _listing(folder) if len(f.parts) == depth and f.match(pattern))


def send(file: Path) -> None:
    if is_remote(file):
        with _calling(file) as (s3, bucket, key):
            s3.upload_file(str(file), bucket, key)
        if stamp := _stamp(file):
            os.utime(file, (stamp[1], stamp[1]))


def send_folder(folder: Path, marker: str = "") -> None:
    """The marker goes last, so that readers who look for it see all or nothing."""
    if is_remote(folder):
        files = [file for file in folder.rglob("*") if file.is_file() and file != folder / marker]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(send, files))
        if marker:
            send(folder / marker)


def put_text(file: Path, text: str) -> None:
    """Write one file whole, in its bucket or else on the disk."""
    if not is_remote(file):
        write_text(file, text)
        return
    with _calling(file) as (s3, bucket, key):
        s3.put_object(Bucket=bucket, Key=key, Body=text.encode())
    file.unlink(missing_ok=True)  # An earlier copy may have the same size and second.


def claim(file: Path, text: str = "") -> bool:
    """Write an object unless it exists. Of several machines that try, one is told True."""
    ours = {"claim": uuid4().hex}
    with _calling(file) as (s3, bucket, key):
        try:
            s3.put_object(
                Bucket=bucket, Key=key, Body=text.encode(), IfNoneMatch="*", Metadata=ours
            )
        except s3.exceptions.ClientError as error:
            if error.response["Error"]["Code"] not in _TAKEN:
                raise
            # If the reply was lost, the client has tried again and met our own object.
            held = s3.head_object(Bucket=bucket, Key=key)["Metadata"] if _stamp(file) else {}
            return ours["claim"] in held.values()
    return True


def require_bucket(folder: Path) -> None:
    """A missing bucket or wrong credentials show before any work is done."""
    if is_remote(folder):
        with _calling(folder) as (s3, bucket, key):
            s3.list_objects_v2(Bucket=bucket, Prefix=key and f"{key}/", MaxKeys=1)


def _stamp(file: Path) -> Stamp | None:
    # Unlike a HEAD request, a listing says why it is refused.
    with _calling(file) as (s3, bucket, key):
        found = s3.list_objects_v2(Bucket=bucket, Prefix=key, MaxKeys=1).get("Contents", ())
    return next((_stamp_of(each) for each in found if each["Key"] == key), None)


def _stamp_of(entry: dict[str, Any]) -> Stamp:
    return entry["Size"], int(entry["LastModified"].timestamp())


def _listing(folder: Path) -> dict[Path, Stamp]:
    entries = objects_under(f"{address_of(folder)}/")
    # Consoles make objects that stand for folders, and no key may lead out of the cache.
    plain = (name for name in entries if not {"", ".", ".."} & set(name.split("/")))
    return {folder / name: _stamp_of(entries[name]) for name in plain}


def _download(file: Path, stamp: Stamp) -> None:
    if file.is_file() and (file.stat().st_size, int(file.stat().st_mtime)) == stamp:
        return
    with _calling(file) as (s3, bucket, key), whole(file) as draft:
        s3.download_file(bucket, key, str(draft))
        os.utime(draft, (stamp[1], stamp[1]))


def _calling(path: Path) -> AbstractContextManager[tuple[Any, str, str]]:
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds applicants' rows.
    return calling(address_of(path))
