"""Scoring a file of any size with a card, batch by batch."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.card.outputs import outputs, ready_to_score
from scorewright.core.monitoring.feed_health import batch_alerts, passed_faults
from scorewright.core.monitoring.thinning import RowSample
from scorewright.core.value import Value
from scorewright.core.values.text import name_key
from scorewright.intake.card_inputs import card_specs
from scorewright.intake.destinations import check_destination
from scorewright.intake.files import find_files, open_files
from scorewright.intake.output import write_delimited, writer_for
from scorewright.intake.reader import Batch, Reader
from scorewright.settings.sources import FileFormat
from scorewright.storage.files import whole

# What a number gives back unchanged: no leading zero, and no more digits than a double holds.
_WHOLE = r"^(0|-?[1-9]\d{0,14})$"
_DECIMAL = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d\d?)?$"


class ScoredFile(Value):
    out: Path
    rows: int
    otherwise: dict[str, int]
    """By characteristic, the rows with a category that the card does not hold."""
    new_gaps: dict[str, int]
    """By characteristic, the rows with no value where development always had one."""
    without_data: int
    """The rows with a value for no characteristic."""
    fallbacks: dict[str, int]
    """The rows that each fallback scored."""
    renamed: dict[str, str]
    """Input columns that made way for an output of the same name."""
    notes: tuple[str, ...]
    guarded_cells: int
    """The CSV cells that got an apostrophe, as they would have started a formula."""
    warnings: tuple[str, ...]
    forced: tuple[str, ...]
    """The signs of a broken feed that `force` let through."""


def score_file(
    card: Card,
    file: Path,
    out: Path,
    form: FileFormat,
    reasons: bool = False,
    points: bool = False,
    force: bool = False,
) -> ScoredFile:
    """Write the rows of a file, glob or folder to `out`, with the card's columns added.

    Nothing is written if a characteristic's feed looks broken, unless by `force`.
    """
    write, files = writer_for(out), find_files(str(file), Path.cwd())
    check_destination(out, files.values())
    parts, needs = open_files(files, form), card_specs(card)
    # With no other column, an empty row is an applicant of whom nothing is known.
    bare = all(len(part.schema) == len(needs) for part in parts)
    reader = Reader(parts, form, needs, only=(), keep_empty_rows=bare)
    keeps_types = write is write_delimited or all(part.declared for part in parts)
    types = {} if keeps_types else _number_types(reader.raw_frames())
    scorer = _Scorer(card, partial(outputs, card, reasons=reasons, points=points), types)
    with whole(out) as draft:
        guarded = reader.read(lambda batches: write(scorer.frames(batches), draft))
        alerts = batch_alerts(card, scorer.sample)
        forced = passed_faults(alerts, str(file), force)
    return ScoredFile(
        out=out,
        rows=scorer.sample.total,
        otherwise=dict(scorer.otherwise),
        new_gaps=dict(scorer.new_gaps),
        without_data=scorer.without_data,
        fallbacks=dict(scorer.fallbacks),
        renamed=scorer.renamed,
        notes=tuple(reader.notes()),
        guarded_cells=guarded,
        warnings=tuple(alert.message for alert in alerts if alert.message not in forced),
        forced=tuple(forced),
    )


@dataclass
class _Scorer:
    card: Card
    outputs: Callable[..., pl.DataFrame]
    types: dict[str, pl.DataType]

    def frames(self, batches: Iterator[Batch]) -> Iterator[pl.DataFrame]:
        """The counts start afresh, since the reader may go through the file a second time."""
        self.sample, self.without_data = RowSample(), 0
        self.otherwise: Counter[str] = Counter()
        self.new_gaps: Counter[str] = Counter()
        self.fallbacks: Counter[str] = Counter()
        self.renamed: dict[str, str] = {}
        for batch in batches:
            table = ready_to_score(self.card, batch.typed)
            placed = self.card.place(table)
            added = self.outputs(table, placed).cast({pl.Enum: pl.String})
            self.sample.add(table)
            self.without_data += int(self.card.without_data(table).sum())
            for each in placed:
                self.otherwise.update(each.card.otherwise_counts(each.assigned))
                self.new_gaps.update(each.card.new_gap_counts(each.assigned))
            if self.card.sources:
                self.fallbacks.update(dict(added["fallback"].drop_nulls().value_counts().rows()))
            self.renamed = _free_names(batch.raw.columns, added.columns)
            kept = {self.renamed.get(c.name, c.name): self._typed(c) for c in batch.raw}
            yield pl.DataFrame(kept).hstack(added)

    def _typed(self, column: pl.Series) -> pl.Series:
        return column.cast(self.types[column.name]) if column.name in self.types else column


def _free_names(own: list[str], added: list[str]) -> dict[str, str]:
    """Excel and SQL ignore case, so `Score` makes way for `score` too."""
    new, renamed = set(map(name_key, added)), {}
    taken = new | set(map(name_key, own))
    for name in own:
        if name_key(name) in new:
            free = name
            while name_key(free) in taken:
                free = f"input_{free}"
            renamed[name] = free
    return renamed


def _number_types(frames: Iterator[pl.DataFrame]) -> dict[str, pl.DataType]:
    """The text columns that hold nothing but plain numbers, for a format that has types."""
    types: dict[str, pl.DataType] = {}
    for column in (column for frame in frames for column in frame):
        so_far, values = types.get(column.name, pl.Int64()), column.rename("value")
        if so_far == pl.String or values.dtype != pl.String or not values.count():
            continue
        if not values.str.contains(_WHOLE).all():
            so_far = pl.Float64() if values.str.contains(_DECIMAL).all() else pl.String()
        types[column.name] = so_far
    return {name: dtype for name, dtype in types.items() if dtype != pl.String}
