"""CSV and its kin, plain or gzipped, as batches of text."""

import codecs
import csv
import gzip
import zlib
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import polars as pl

from scorewright.core.errors import InputError
from scorewright.intake.part import HEADER_SEARCH_ROWS, Part, batch_rows, column_names, find_header
from scorewright.settings.sources import FileFormat

SEPARATORS = ",;\t|"
# Below this size, importing Arrow takes longer than its parser saves.
ARROW_FROM_BYTES = 1_000_000
_ARROW_BLOCK_BYTES = 4 << 20


def open_delimited(path: Path, label: str, form: FileFormat) -> Part:
    skipped = (form.header_line or 1) - 1
    with _text(path, label, form.encoding) as file:
        lines = list(islice(file, skipped, skipped + HEADER_SEARCH_ROWS))
        separator = form.separator or max(SEPARATORS, key=lambda mark: _regularity(lines, mark))
        rows = list(_split(lines, separator))
    if not rows:
        raise InputError(f"{label} is empty" + (" from header_line on." if skipped else "."))
    index = 0 if form.header_line else find_header([row for _, row in rows], label)
    last_line, header = rows[index]
    padded = f"{separator} " in lines[last_line - 1]
    names = column_names(header, label)
    body = _Body(path, label, form.encoding, separator, padded, skipped + last_line, names)
    return Part(
        label=label,
        schema=dict.fromkeys(names, pl.String()),
        batches=body.batches,
        place=body.place,
        decimal_point=separator == ",",
        title_rows=skipped + index,
    )


def _split(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line on which it ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many lines split into the commonest number of fields, and that number."""
    widths = Counter(len(row) for _, row in _split(lines, separator) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def _text(path: Path, label: str, encoding: str) -> Iterator[IO[str]]:
    codec = "utf-8-sig" if _is_utf8(encoding) else encoding
    opener = gzip.open if _is_gzip(path) else open
    try:
        with opener(path, "rt", encoding=codec, newline="") as file:
            yield file
    except UnicodeError:
        raise InputError(
            f"{label} is not {encoding} text. Set encoding to the one that it was saved in, "
            "such as cp1252 or utf-16."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{label} is cut short or is not gzip. Copy it again.") from None
    except csv.Error as error:
        raise InputError(f"{label} cannot be split into fields: {error}.") from None


@dataclass(frozen=True)
class _Body:
    """The lines below the header.

    Arrow reads regular lines fast. At the first that is not, the standard library takes over,
    since it is strict about quotes and knows line numbers.
    """

    path: Path
    label: str
    encoding: str
    separator: str
    padded: bool
    lines_above: int
    names: list[str]

    def batches(self) -> Iterator[pl.DataFrame]:
        done: int | None = 0
        large = self.path.stat().st_size >= ARROW_FROM_BYTES
        if large and _is_utf8(self.encoding) and not self.padded:
            done = yield from self._arrow_batches()
        if done is None:
            return
        rows = (row for _, row in islice(self._records(), done, None))
        while batch := list(islice(rows, batch_rows(len(self.names)) // 4)):
            frame = pl.DataFrame(batch, dict.fromkeys(self.names, pl.String), orient="row")
            yield frame.with_columns(pl.all().replace("", None))

    def place(self, index: int) -> str:
        line, _ = next(islice(self._records(), index, None))
        return f"line {line}"

    def _arrow_batches(self) -> Generator[pl.DataFrame, None, int | None]:
        """Returns how many rows it gave if it stopped early, else None."""
        import pyarrow as pa
        from pyarrow import csv as arrow

        done, held = 0, []
        try:
            reader = arrow.open_csv(
                pa.input_stream(self.path, compression="gzip" if _is_gzip(self.path) else None),
                arrow.ReadOptions(
                    column_names=self.names,
                    skip_rows=self.lines_above,
                    block_size=_ARROW_BLOCK_BYTES,
                ),
                arrow.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=len(self.names) > 1,
                ),
                arrow.ConvertOptions(
                    column_types=dict.fromkeys(self.names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
            for block in reader:
                # A line break in a cell may be a stray quote that has swallowed whole rows.
                texts = (bytes(column.buffers()[2] or b"") for column in block.columns)
                if any(b"\n" in text or b"\r" in text for text in texts):
                    return done
                held.append(pl.DataFrame(block))
                if (rows := sum(map(len, held))) >= batch_rows(len(self.names)):
                    yield pl.concat(held, rechunk=True)
                    done, held = done + rows, []
        except (pa.ArrowInvalid, OSError):
            return done
        if held:
            yield pl.concat(held, rechunk=True)
        return None

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line on which it starts."""
        width, line = len(self.names), self.lines_above + 1
        with _text(self.path, self.label, self.encoding) as file:
            lines = islice(file, self.lines_above, None)
            reader = csv.reader(
                lines, delimiter=self.separator, skipinitialspace=self.padded, strict=True
            )
            try:
                for row in reader:
                    if len(row) == width or (width == 1 and not row):
                        yield line, row or [""]
                    elif "".join(row).strip():
                        raise InputError(
                            f"{self.label}, line {line}: {len(row)} fields where the header on "
                            f"line {self.lines_above} has {width}. Mend the line, or set "
                            "separator or header_line if the file is laid out otherwise."
                        )
                    line = self.lines_above + reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"{self.label}, line {line}: a quoted field does not end as it should "
                    f"({error}). A quote inside a quoted field must be doubled."
                ) from None
