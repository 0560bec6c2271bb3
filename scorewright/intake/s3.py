"""A source's files on S3: a key, a glob or a partitioned prefix."""

import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from shutil import copyfileobj

from pyarrow import fs

from scorewright.core.errors import InputError
from scorewright.intake.files import is_data
from scorewright.storage.remote import S3, refusals_named, s3_filesystem

_AT_ONCE = 8


def find_objects(url: str) -> list[str]:
    """Their URLs in name order, by the rules of `find_files`."""
    s3, pattern = s3_filesystem(), url.removeprefix(S3).rstrip("/")
    # Up to the folder that holds the first wildcard.
    root = re.sub(r"/[^/]*[*?\[].*", "", pattern)
    with refusals_named(url):
        if "/" in pattern and s3.get_file_info(pattern).is_file:
            return [S3 + pattern]
        listed = s3.get_file_info(fs.FileSelector(root, allow_not_found=True, recursive=True))
    wanted = pattern.split("/")
    keys = [each.path for each in listed if each.is_file and _matches(each.path.split("/"), wanted)]
    if not keys:
        raise InputError(f"No file found at {url}.")
    return sorted(S3 + key for key in keys)


def _matches(names: list[str], pattern: list[str]) -> bool:
    """Whether the path is a data file, and the pattern matches it or one of its folders."""
    if not pattern:
        return all(map(is_data, names))
    if not names or not is_data(names[-1]):
        return False
    if pattern[0] == "**":
        return _matches(names, pattern[1:]) or (is_data(names[0]) and _matches(names[1:], pattern))
    fits = names[0] == pattern[0] or (is_data(names[0]) and fnmatchcase(names[0], pattern[0]))
    return fits and _matches(names[1:], pattern[1:])


def download(urls: Collection[str], folder: Path) -> dict[str, Path]:
    """Each is copied under a number, since a key may hold what a file's name cannot."""
    s3 = s3_filesystem()
    copies = {url: folder / f"{n}{PurePosixPath(url).suffix}" for n, url in enumerate(urls)}

    def copy(url: str) -> None:
        key = url.removeprefix(S3)
        with refusals_named(url), s3.open_input_file(key) as stream, copies[url].open("wb") as file:
            copyfileobj(stream, file, 16 << 20)

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(copy, urls))
    return copies
