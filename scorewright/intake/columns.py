"""A source's columns: one name and one stored type for each, across all its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from scorewright.core.errors import InputError, suggestion
from scorewright.core.values.columns import is_read_as_written, is_text, value_type
from scorewright.core.values.text import category_key, name_key
from scorewright.intake.cells import ColumnSpec
from scorewright.intake.part import Part


@dataclass(frozen=True)
class SourceColumn:
    name: str
    own_name: str
    """As the first file spells it."""
    spec: ColumnSpec
    stored: pl.DataType
    """The type that every file's cells are brought to before they are read."""
    declared: bool

    @property
    def is_parsed(self) -> bool:
        """Whether the values come by way of text, since the stored type will not do."""
        match self.spec.type:
            case "number" | "date" | "flag":
                return value_type(self.stored) != self.spec.type
            case "key" if self.stored.is_float() or self.stored.is_decimal():
                return True  # 7.0 is the key 7.
            case "text" | "category":
                return True
        return self.stored == pl.String

    def with_literals(self, literals: Sequence[str]) -> "SourceColumn":
        """Cells that match an SQL literal take its spelling, unless a listed value matches."""
        if self.spec.type not in ("any", "category", "code"):
            return self
        taken = {category_key(str(value)) for value in self.spec.listed}
        added = {
            category_key(each): each
            for each in reversed(literals)
            if category_key(each) not in taken
        }
        return replace(self, spec=replace(self.spec, listed=(*self.spec.listed, *added.values())))

    def as_stored(self, values: pl.Series, missing: Sequence[float] = ()) -> pl.Series:
        """The values of a column whose stored type will do. `missing` numbers are no value."""
        values = values.rename("value")
        if values.dtype == pl.Datetime and self.spec.type != "key":
            return values.dt.date()
        if is_read_as_written(values.dtype):
            values = values.cast(pl.String).cast(pl.Float64)
        if missing and values.dtype.is_numeric():
            values = values.set(values.cast(pl.Float64).is_in(missing).fill_null(False), None)
        return values.fill_nan(None) if values.dtype.is_float() else values


def all_columns(parts: Sequence[Part], specs: Mapping[str, ColumnSpec]) -> dict[str, SourceColumn]:
    """By `name_key`, in the files' order. A needed column takes the spelling of `specs`."""
    for part in parts:
        held = set(map(name_key, part.schema))
        for name in specs:
            if name_key(name) not in held:
                raise InputError(
                    f"{part.label} has no column '{name}'.{suggestion(name, part.schema)}"
                )
    spelled: dict[str, str] = {}
    for name in specs:
        if (other := spelled.setdefault(name_key(name), name)) != name:
            raise InputError(f"The settings name one column both '{other}' and '{name}'.")
    found: dict[str, list[tuple[Part, str]]] = {}
    for part in parts:
        for name in part.schema:
            found.setdefault(name_key(name), []).append((part, name))
    columns = {}
    for key, places in found.items():
        name = spelled.get(key, places[0][1])
        dtypes = {part.schema[own] for part, own in places} - {pl.Null()}
        declared = all(
            part.declared and own not in part.untyped and not part.schema[own].is_numeric()
            for part, own in places
        )
        column = SourceColumn(
            name, places[0][1], specs.get(name, ColumnSpec()), _common_type(dtypes), declared
        )
        if (column.is_parsed or len(dtypes) > 1) and any(d.is_nested() for d in dtypes):
            raise InputError(f"{places[0][0].label}: column '{name}' holds lists or records.")
        columns[key] = column
    return columns


def _common_type(dtypes: set[pl.DataType]) -> pl.DataType:
    if any(map(is_text, dtypes)):
        return pl.String()
    if len(dtypes) <= 1:
        return next(iter(dtypes), pl.String())
    if all(dtype.is_integer() and dtype != pl.UInt64 for dtype in dtypes):
        return pl.Int64()
    # Text loses nothing, and the cells then decide as they do in a CSV file.
    return pl.String()


def as_text(values: pl.Series, decimal: str | None) -> pl.Series:
    values = values.rename("value")  # Polars would read a name like ^x$ as a pattern.
    if values.dtype.is_float() or values.dtype.is_decimal():
        text = values.cast(pl.String).str.replace(r"\.0*$|(\.\d*[1-9])0+$", "${1}")
        return text.str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", "${1}0").str.replace(
            ".", decimal or ".", literal=True
        )
    return values.cast(pl.String)
