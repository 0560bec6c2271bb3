"""Results by month. A month that is done again gains a version, and keeps those before it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from scorewright.core.months import format_month, parse_month
from scorewright.storage.files import whole
from scorewright.storage.runs import RunDraft


class MonthlyResults:
    """Kept as `<folder>/<YYYY-MM>/v<number>/`. Writers hold the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def current(self, month: date) -> Path | None:
        versions = (self.folder / format_month(month)).glob("v[0-9]*")
        return max(versions, key=_number, default=None)

    def all_current(self) -> list[Path]:
        """In month order."""
        months = sorted(self.folder.glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]"))
        return [found for each in months if (found := self.current(parse_month(each.name)))]

    @contextmanager
    def new_version(self, month: date) -> Iterator[RunDraft]:
        replaced = self.current(month)
        folder = self.folder / format_month(month) / f"v{_number(replaced) + 1 if replaced else 1}"
        with whole(folder) as draft:
            draft.mkdir()
            yield RunDraft(draft, folder, datetime.now(UTC).replace(microsecond=0))


def _number(version: Path) -> int:
    return int(version.name.removeprefix("v"))
