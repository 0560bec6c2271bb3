"""Results by month. A month that is done again gains a version, and keeps those before it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from itertools import count, groupby
from pathlib import Path

from scorewright.core.months import format_month
from scorewright.settings.places import is_remote
from scorewright.storage.bucket import claim, fetch_folder, find, send_folder
from scorewright.storage.files import whole
from scorewright.storage.runs import MANIFEST, RunDraft

_MARKERS = f"v[0-9]*/{MANIFEST}"


class MonthlyResults:
    """Kept as `<folder>/<YYYY-MM>/v<number>/`. Writers hold the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def current(self, month: date) -> Path | None:
        return _latest(self._versions(month))

    def all_current(self) -> list[Path]:
        """In month order."""
        markers = find(self.folder, f"[0-9][0-9][0-9][0-9]-[0-9][0-9]/{_MARKERS}")
        months = groupby((marker.parent for marker in markers), lambda version: version.parent)
        return [found for _, versions in months if (found := _latest(versions))]

    @contextmanager
    def new_version(self, month: date) -> Iterator[RunDraft]:
        last = max(map(_number, self._versions(month)), default=0)
        later = (self.folder / format_month(month) / f"v{number}" for number in count(last + 1))
        folder = next(filter(_taken_for_us, later))
        with whole(folder) as draft:
            draft.mkdir()
            yield RunDraft(draft, folder, datetime.now(UTC).replace(microsecond=0))
        send_folder(folder, MANIFEST)

    def _versions(self, month: date) -> list[Path]:
        return [marker.parent for marker in find(self.folder / format_month(month), _MARKERS)]


def _taken_for_us(version: Path) -> bool:
    """The lock does not reach other machines, so in a bucket a number goes to its first claim."""
    return not version.exists() and (not is_remote(version) or claim(version / ".claim"))


def _latest(versions: Iterable[Path]) -> Path | None:
    if latest := max(versions, key=_number, default=None):
        fetch_folder(latest)
    return latest


def _number(version: Path) -> int:
    return int(version.name.removeprefix("v"))
