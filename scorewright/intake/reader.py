"""Streaming a source's files as typed batches, with types that come from all of its rows."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import polars as pl

from scorewright.core.card.input_column import numbers_among
from scorewright.core.errors import InputError
from scorewright.core.limits import thread_count
from scorewright.core.threads import ThreadPool
from scorewright.core.values.columns import is_opaque, opaque_cause
from scorewright.core.values.text import name_key
from scorewright.intake.as_of import AsOfFilter
from scorewright.intake.cells import Cells, ColumnSpec
from scorewright.intake.columns import SourceColumn, all_columns, as_text
from scorewright.intake.date_range import DateRange
from scorewright.intake.evidence import TypeEvidence
from scorewright.intake.joining import Place, joined
from scorewright.intake.part import Part, unnamed
from scorewright.intake.plans import ParsePlan, Planner
from scorewright.intake.spellings import UNIT, plain_integers
from scorewright.settings.sources import FileFormat

Result = TypeVar("Result")
_UNIT = rf"(?i)^[(\[]?(-|{UNIT}|USD|EUR|GBP|years|months|weeks|days)[)\]]?$"
_TOTAL = r"(?i)^\s*(grand )?(totals?|sum):?\s*$"


@dataclass(frozen=True)
class Batch:
    raw: pl.DataFrame
    """Every column as the file holds it."""
    typed: pl.DataFrame


class Reader:
    """Reads the columns in `specs` as their specs say, and infers the types of the others.

    - `only` limits the typed columns to those and the ones in `specs`.
    - With `keep_empty_rows`, a row of bare separators counts as a row.
    - `literals` is the text that the user's SQL compares columns with, by `name_key`.
    - Rows dated after `date_range` bear on no type or spelling.
    - If `lenient`, no column is required, and there need be no rows.

    An ambiguous column that is not required stays text. Its error waits in `ambiguities` for the
    caller, who knows whether the column matters.
    """

    def __init__(
        self,
        parts: Sequence[Part],
        form: FileFormat,
        specs: Mapping[str, ColumnSpec],
        only: Sequence[str] | None = None,
        keep_empty_rows: bool = False,
        literals: Mapping[str, Sequence[str]] | None = None,
        date_range: DateRange | None = None,
        lenient: bool = False,
    ) -> None:
        self._parts, self._form, self._keep_empty_rows = parts, form, keep_empty_rows
        wanted = dict.fromkeys(only or (), ColumnSpec()) | dict(specs)
        self._required, self._lenient = set() if lenient else set(wanted), lenient
        spelled = {name_key(name): name for name in wanted}
        forced = {spelled.get(name_key(name), name): ColumnSpec("text") for name in form.text}
        for name in forced.keys() & wanted.keys():
            if wanted[name].type in ("any", "key", "code", "category"):
                wanted[name] = ColumnSpec("text", wanted[name].listed)
        self._columns = all_columns(parts, {} if lenient else forced | wanted)
        for name, spec in wanted.items() if lenient else ():
            self._columns[name_key(name)] = replace(self._columns[name_key(name)], spec=spec)
        for key, words in (literals or {}).items():
            if key in self._columns and key not in map(name_key, form.text):
                self._columns[key] = self._columns[key].with_literals(words)
        self._drop_unnamed_columns()
        self._refuse_other_types()
        self._typed = [c for c in self._columns.values() if only is None or c.name in wanted]
        parsed = [column for column in self._typed if column.is_parsed]
        self._as_of = date_range and AsOfFilter(date_range, self._columns, parsed, form)
        self._plans: dict[str, ParsePlan] = {}
        self.evidence: dict[str, TypeEvidence] = {}
        self.ambiguities: dict[str, InputError] = {}
        self._empty_rows: Counter[str] = Counter()

    def read(self, consume: Callable[[Iterator[Batch]], Result], raw: bool = True) -> Result:
        """What `consume` makes of the batches. It may be called twice, and must start afresh.

        The first batch suggests the types and every batch adds evidence, so a second pass is
        needed only where a later row changes a type. It is quicker if `Batch.raw` need not be true
        to the file's spelling of numbers.
        """
        result = consume(_ahead(self._batches(raw)))
        plans, as_of = self._plan_columns(), self._as_of
        if as_of and not as_of.settle(self.evidence):
            self._plans = plans
            result = consume(_ahead(self._batches(raw)))
            plans = self._plan_columns()
        for name, plan in plans.items():
            if plan.ambiguity:
                self.ambiguities[name] = plan.ambiguity.error(name)
                if name in self._required:
                    raise self.ambiguities[name]
                plans[name] = ParsePlan("text")
        if plans == self._plans:
            return result
        self._plans = plans
        return consume(_ahead(self._batches(raw)))

    def raw_frames(self) -> Iterator[pl.DataFrame]:
        """Every column as the file holds it, with no cell interpreted."""
        return (self._as_held(raw) for raw, _ in self._raw_batches())

    def _as_held(self, raw: pl.DataFrame) -> pl.DataFrame:
        names = (column.own_name for column in self._columns.values())
        return pl.DataFrame(dict(zip(names, raw, strict=True)))

    def notes(self, but: Container[str] = ()) -> list[str]:
        """What `read` skipped or changed, counted, but for the cells of these columns."""
        notes = []
        for part in self._parts:
            held = set(map(name_key, part.schema))
            absent = [f"'{c.name}'" for c in self._typed if name_key(c.name) not in held]
            if part.title_rows:
                notes.append(f"{part.label}: skipped {part.title_rows} row(s) above the header.")
            if empty := self._empty_rows[part.label]:
                notes.append(f"{part.label}: skipped {empty:,} empty row(s).")
            if absent:
                notes.append(f"{part.label} lacks {', '.join(absent)}: missing in all its rows.")
        for name, seen in self.evidence.items():
            if name in but:
                continue
            if seen.missing_words:
                notes.append(f"'{name}': read {seen.missing_words:,} cell(s) like NA as missing.")
            if merged := len(self._plans[name].replacements):
                notes.append(
                    f"'{name}': merged {merged:,} rarer spelling(s), as OWN with own. If case "
                    "tells its codes apart, list it under text."
                )
        return notes

    def _drop_unnamed_columns(self) -> None:
        """Those that trailing separators make. A first one stays: it often numbers the rows."""
        for part in self._parts:
            for index, name in enumerate(part.schema):
                if name == unnamed(index) and index > 0:
                    self._columns.pop(name, None)

    def _refuse_other_types(self) -> None:
        """Where a column must be read as something else. Times and bytes can be listed as text."""
        for part in self._parts:
            for name, dtype in part.schema.items():
                column = self._columns.get(name_key(name))
                if column is None or not is_opaque(dtype):
                    continue
                column_type = column.spec.type
                is_text = dtype != pl.Duration and column_type in ("any", "text", "key")
                if not (is_text or (column_type == "any" and column.stored == dtype)):
                    raise InputError(f"{part.label}: {opaque_cause(column.name, dtype)}")

    def _plan_columns(self) -> dict[str, ParsePlan]:
        point = all(part.decimal_point for part in self._parts)
        planner = Planner(self.evidence, self._form, point)
        return {name: planner.plan(seen) for name, seen in self.evidence.items()}

    def _batches(self, keep_text: bool) -> Iterator[Batch]:
        parsed = [column for column in self._typed if column.is_parsed]
        self.evidence = {c.name: TypeEvidence(c.spec, self._form, not c.declared) for c in parsed}
        self._empty_rows.clear()
        rows = 0
        floats: set[str] = set()
        missing = numbers_among(self._form.missing)
        with ThreadPool(thread_count()) as pool:
            for whole, place in _ahead(joined(self._raw_batches(floats))):
                raw = self._as_of.hide(whole) if self._as_of else whole
                cells = list(pool.map(partial(self._examine, raw, place), parsed))
                self._plans = self._plans or self._plan_columns()
                values = dict(
                    zip(self.evidence, pool.map(self._convert, parsed, cells), strict=True)
                )
                typed = {
                    c.name: values[c.name]
                    if c.name in values
                    else c.as_stored(raw.get_column(c.name), missing)
                    for c in self._typed
                }
                if not keep_text:
                    floats.update(name_key(c.name) for c in parsed if self._is_settled_float(c))
                rows += raw.height
                yield Batch(self._as_held(raw), pl.DataFrame(typed))
        if not (rows or self._lenient):
            raise InputError(f"{self._parts[0].label} has column names but no rows.")

    def _is_settled_float(self, column: SourceColumn) -> bool:
        """The parser may then read its numbers itself, which is far quicker than by way of text."""
        plain = self._plans[column.name] == ParsePlan("float")
        return plain and self.evidence[column.name].settles("only .", "fraction .")

    def _examine(self, raw: pl.DataFrame, place: Place, column: SourceColumn) -> Cells | pl.Series:
        """The cells, or at once their numbers if they cannot bear on the column's type."""
        values, seen = raw.get_column(column.name).rename("value"), self.evidence[column.name]
        numbers = None
        if values.dtype == pl.Float64 and column.stored == pl.String:
            seen.missing_words += int(values.is_nan().sum())
            numbers = values.fill_nan(None)
        elif self._plans.get(column.name) == ParsePlan("integer") and seen.settles():
            numbers = plain_integers(values)
        if numbers is not None:
            seen.add_settled(numbers)
            return numbers
        cells = Cells(as_text(values, self._form.decimal), column.spec, self._form.missing, place)
        seen.add(cells)
        return cells

    def _convert(self, column: SourceColumn, cells: Cells | pl.Series) -> pl.Series:
        return self._plans[column.name].convert(cells) if isinstance(cells, Cells) else cells

    def _raw_batches(self, floats: Container[str] = ()) -> Iterator[tuple[pl.DataFrame, Place]]:
        for part in self._parts:
            start, last = 0, None
            for frame in part.batches(floats):
                whole = part.declared or self._keep_empty_rows
                kept = None if whole else _filled_rows(frame, part, at_top=not start)
                place = partial(_place, part, start, kept)
                start += frame.height
                if kept is not None:
                    self._empty_rows[part.label] += frame.height - len(kept)
                    frame = frame[kept]
                if frame.height:
                    last = frame, place
                    yield self._aligned(frame, part, place), place
            if last and not part.declared:
                _refuse_totals(*last)

    def _aligned(self, frame: pl.DataFrame, part: Part, place: Place) -> pl.DataFrame:
        """With the source's names and stored types, whatever this file's are."""
        held = {name_key(values.name): values for values in frame}
        for key in sorted(held.keys() - self._columns.keys()):
            if (filled := held[key].cast(pl.String).str.strip_chars() != "").any():
                raise InputError(
                    f"{place(filled.arg_true()[0])}: there is a value in {key}, which has no name. "
                    "Name it, or set header_line if the names stand on another line."
                )
        aligned = {}
        for key, column in self._columns.items():
            values = held[key] if key in held else pl.repeat(None, frame.height, eager=True)
            if values.dtype == pl.Float64 and part.schema[values.name] == pl.String:
                aligned[column.name] = values  # The parser has read its numbers.
            elif column.stored == pl.String:
                aligned[column.name] = as_text(values, self._form.decimal)
            else:
                aligned[column.name] = values.cast(column.stored)
        return pl.DataFrame(aligned)


def _filled_rows(frame: pl.DataFrame, part: Part, at_top: bool) -> pl.Series | None:
    """The rows that hold anything but dashes, or under the header, units; None if all do."""
    own = [values.rename("") for values in frame if values.name not in part.untyped]
    units = at_top and len(own) > 1 and frame.height > 1 and all(map(_starts_with_a_unit, own))
    filled = pl.repeat(False, frame.height, eager=True)
    for values in own:
        filled |= (
            (values != "-").fill_null(False) if values.dtype == pl.String else ~values.is_null()
        )
        if filled.all() and not units:
            return None
    return (filled.scatter(0, False) if units else filled).arg_true()


def _starts_with_a_unit(values: pl.Series) -> bool:
    return values.head(1).cast(pl.String).str.contains(_UNIT).all()


def _place(part: Part, start: int, kept: pl.Series | None, index: int) -> str:
    return f"{part.label}, {part.place(start + (index if kept is None else kept[index]))}"


def _refuse_totals(frame: pl.DataFrame, place: Place) -> None:
    first = next((values.rename("") for values in frame if values[-1] is not None), None)
    if first is None or first.dtype != pl.String or frame.height < 3:
        return
    if first.tail(1).str.contains(_TOTAL).all() and first.str.contains(_TOTAL).sum() == 1:
        raise InputError(f"{place(frame.height - 1)}: the last row holds totals. Delete it.")


def _ahead(items: Iterator[Result]) -> Iterator[Result]:
    """The same items, with the next being made on another thread while this one is used."""
    with ThreadPool(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
