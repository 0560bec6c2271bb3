"""A source's files on S3: a key, a glob or a partitioned prefix."""

import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from itertools import chain, product
from pathlib import Path, PurePosixPath

from scorewright.core.errors import SourceUnavailableError
from scorewright.intake.files import is_data
from scorewright.intake.lakes import MARKERS, refuse_lake_tables
from scorewright.storage.remote import S3, calling, objects_under

_AT_ONCE = 8
# EMR and Hadoop write an empty object of this ending for each folder, and consoles one with "/".
_FOLDER_MARKERS = ("_$folder$", "/")


def find_objects(url: str) -> list[str]:
    """Their URLs in name order, by the rules of `find_files`."""
    pattern = url.removeprefix(S3).rstrip("/")
    # Up to the folder that holds the first wildcard.
    root = re.sub(r"/[^/]*[*?\[].*", "", pattern)
    with _outage_named():
        if "/" in pattern and _is_object(S3 + pattern):
            return [S3 + pattern]
        listed = [f"{root}/{rest}" for rest in objects_under(f"{S3}{root}/")]
        files = [key for key in listed if not key.endswith(_FOLDER_MARKERS)]
        keys = [key for key in files if _matches(key.split("/"), pattern.split("/"))]
        if not keys:
            raise SourceUnavailableError(f"No file found at {url}.")
        refuse_lake_tables(keys, chain(listed, _lake_markers_above(root)), url)
    return sorted(S3 + key for key in keys)


def _lake_markers_above(root: str) -> Iterator[str]:
    """A path may name one partition of a table, whose log lies in a folder further up."""
    for above, marker in product(PurePosixPath(root).parents[:-1], MARKERS):
        folder = f"{above}/{marker.partition('/')[0]}/"
        with suppress(SourceUnavailableError):  # The user's rights may cover only the path itself.
            yield from (folder + rest for rest in objects_under(S3 + folder))


def _is_object(url: str) -> bool:
    """False also where the request is refused: the listing that follows says why."""
    with calling(url) as (s3, bucket, key), suppress(s3.exceptions.ClientError):
        s3.head_object(Bucket=bucket, Key=key)
        return True
    return False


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
    copies = {url: folder / f"{n}{PurePosixPath(url).suffix}" for n, url in enumerate(urls)}

    def copy(url: str) -> None:
        with calling(url) as (s3, bucket, key):
            s3.download_file(bucket, key, str(copies[url]))

    with _outage_named(), ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(copy, urls))
    return copies


@contextmanager
def _outage_named() -> Iterator[None]:
    try:
        yield
    except ConnectionError as error:
        raise SourceUnavailableError(str(error), may_pass=True) from None
