"""Putting the text of later rows out of sight, before any type or spelling is judged."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from scorewright.core.months import add_months
from scorewright.intake.cells import Cells
from scorewright.intake.columns import Column, as_text
from scorewright.intake.evidence import Evidence
from scorewright.intake.plans import Plan, Planner
from scorewright.settings.sources import FileFormat


class Horizon:
    """`plan` reads the dates, if they are text. Until it is set, the first batch suggests it."""

    def __init__(
        self, dated: Column, last: date, columns: Sequence[Column], form: FileFormat
    ) -> None:
        self.dated, self._end, self._form = dated, add_months(last, 1), form
        parsed = (column for column in columns if column.is_parsed and column is not dated)
        self._hidden = [column.name for column in parsed if column.need.reading != "key"]
        self.plan: Plan | None = None

    def hide(self, raw: pl.DataFrame) -> pl.DataFrame:
        if not self._hidden:
            return raw
        later = (self._dates(raw.get_column(self.dated.name)) >= self._end).fill_null(False)
        if not later.any():
            return raw
        blanked = {n: raw.get_column(n).rename("value").set(later, None) for n in self._hidden}
        return pl.DataFrame(raw.to_dict() | blanked)

    def _dates(self, values: pl.Series) -> pl.Series:
        if not self.dated.is_parsed:
            return self.dated.kept(values)
        form, need = self._form, self.dated.need
        cells = Cells(as_text(values, form.decimal), need, form.missing, str)
        if self.plan is None:
            seen = Evidence(need, form, not self.dated.declared)
            seen.add(cells)
            self.plan = Planner({self.dated.name: seen}, form, point=True).plan(seen)
        return self.plan.convert(cells)
