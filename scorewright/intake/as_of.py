"""Blanking the rows after an as-of month, so that they bear on no column's type or spelling."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import polars as pl

from scorewright.core.values.text import name_key
from scorewright.intake.cells import Cells, ColumnSpec
from scorewright.intake.columns import SourceColumn, as_text
from scorewright.intake.date_range import DateRange
from scorewright.intake.evidence import TypeEvidence
from scorewright.intake.plans import ParsePlan, Planner
from scorewright.settings.sources import FileFormat

_PLAIN_INTEGER = r"^(0|-?[1-9][0-9]{0,17})$"


class AsOfFilter:
    """Blanks the `parsed` columns in rows that are dated or known after the date range.

    `columns` are all of the source's, by `name_key`. The first batch suggests how dates in text
    are laid out, until `settle` has seen them all.
    """

    def __init__(
        self,
        date_range: DateRange,
        columns: Mapping[str, SourceColumn],
        parsed: list[SourceColumn],
        form: FileFormat,
    ) -> None:
        self._form = form
        self._ends: list[tuple[SourceColumn, date]] = [
            (replace(columns[name_key(name)], spec=ColumnSpec("date")), end)
            for name, end in date_range.ends().items()
        ]
        dates = {column.name for column, _ in self._ends}
        self._hidden = [column for column in parsed if column.name not in dates]
        self._parsed_dates = dates.intersection(column.name for column in parsed)
        self._plans: dict[str, ParsePlan] = {}
        self._evidence: dict[str, TypeEvidence] = {}

    def hide(self, raw: pl.DataFrame) -> pl.DataFrame:
        """A later row keeps the dates that can be read, and keys that would change no type."""
        if not self._hidden and len(self._ends) == 1:
            return raw
        dates = {column.name: self._dates(column, raw) for column, _ in self._ends}
        later = pl.repeat(False, raw.height, eager=True)
        for column, end in self._ends:
            later |= (dates[column.name] >= end).fill_null(False)
        if not later.any():
            return raw
        held = {name: values.rename("value") for name, values in raw.to_dict().items()}
        blank = {name: later & dates[name].is_null() for name in self._parsed_dates}
        for column in self._hidden:
            is_key = column.spec.type == "key"
            blank[column.name] = self._odd_keys(held[column.name], later) if is_key else later
        return pl.DataFrame(held | {n: held[n].set(rows, None) for n, rows in blank.items()})

    def settle(self, others: Mapping[str, TypeEvidence]) -> bool:
        """Call after a pass. False if it took days for months, and so hid the wrong rows."""
        planner = Planner({**others, **self._evidence}, self._form, point=True)
        before, self._plans = self._plans, {n: planner.plan(e) for n, e in self._evidence.items()}
        self._evidence = {}
        return before == self._plans

    def _odd_keys(self, keys: pl.Series, later: pl.Series) -> pl.Series:
        """Later keys that would make text of a column whose other keys are whole numbers."""
        odd = ~as_text(keys, None).str.contains(_PLAIN_INTEGER).fill_null(True)
        return odd & later & (not (odd & ~later).any())

    def _dates(self, column: SourceColumn, raw: pl.DataFrame) -> pl.Series:
        values, form = raw.get_column(column.name), self._form
        if not column.is_parsed:
            return column.as_stored(values)
        cells = Cells(as_text(values, form.decimal), column.spec, form.missing, str)
        fresh = TypeEvidence(column.spec, form, not column.declared)
        seen = self._evidence.setdefault(column.name, fresh)
        seen.add(cells)
        if column.name not in self._plans:
            self._plans[column.name] = Planner({column.name: seen}, form, point=True).plan(seen)
        return self._plans[column.name].convert(cells)
