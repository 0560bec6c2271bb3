"""Writing a stream of frames as CSV, Parquet or Excel, by the path's extension."""

import gzip
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from scorewright.core.errors import InputError
from scorewright.intake.files import PARQUET
from scorewright.intake.formulas import guard_formulas

# Gives the number of cells that it had to guard against becoming formulas.
Writer = Callable[[Iterable[pl.DataFrame], Path], int]
EXCEL_ROWS, EXCEL_DIGITS, EXCEL_CHARACTERS = 1_048_575, 15, 32_767


def writer_for(path: Path) -> Writer:
    name = path.name.lower()
    if name.endswith(PARQUET):
        return write_parquet
    if name.endswith(".xlsx"):
        return write_excel
    if name.removesuffix(".gz").endswith((".csv", ".tsv")):
        return write_delimited
    raise InputError(
        f"Cannot write {path}. End its name in .csv, .tsv, .csv.gz, .parquet or .xlsx."
    )


def write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> int:
    import pyarrow.parquet as pq

    tables = (frame.to_arrow() for frame in _gathered(frames, 100_000))
    first = next(tables)
    text = [field.name for field in first.schema if "string" in str(field.type)]
    # Keys and dates, by which later queries skip row groups.
    ranged = [f.name for f in first.schema if str(f.type).startswith(("int", "date"))]
    options = {"compression": "lz4", "use_dictionary": text, "write_statistics": ranged}
    with pq.ParquetWriter(path, first.schema, **options) as writer:
        for table in chain([first], tables):
            writer.write_table(table, row_group_size=250_000)
    return 0


def _gathered(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """Many small files would otherwise make as many row groups, which are slow to query."""
    held: list[pl.DataFrame] = []
    for frame in frames:
        held.append(frame)
        if sum(map(len, held)) >= min(rows, 20_000_000 // frame.width):
            yield pl.concat(held)
            held = []
    if held:
        yield pl.concat(held)


def write_delimited(frames: Iterable[pl.DataFrame], path: Path) -> int:
    name, guarded = path.name.lower(), 0
    separator = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
    with path.open("wb") as file:
        for index, frame in enumerate(frames):
            _check_flat(frame)
            safe, cells = guard_formulas(frame, names=index == 0)
            guarded += cells
            data = safe.write_csv(separator=separator, include_header=index == 0).encode()
            file.write(gzip.compress(data, 3, mtime=0) if name.endswith(".gz") else data)
    return guarded


def write_excel(frames: Iterable[pl.DataFrame], path: Path) -> int:
    from xlsxwriter import Workbook

    held: list[pl.DataFrame] = []
    for frame in frames:
        held.append(frame)
        if sum(map(len, held)) > EXCEL_ROWS:
            raise InputError(f"A sheet holds {EXCEL_ROWS:,} rows. Write .csv or .parquet instead.")
    _check_flat(held[0])
    table = pl.DataFrame({values.name: _for_excel(values) for values in pl.concat(held)})
    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with Workbook(path, options | {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        # Left to itself, the library makes formulas and links of text that looks like them.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        for index, row in enumerate(chain([table.columns], table.iter_rows())):
            sheet.write_row(index, 0, row)
    return 0


def _for_excel(values: pl.Series) -> pl.Series:
    name, values = values.name, values.rename("value")
    if values.dtype == pl.String and (values.str.len_chars() > EXCEL_CHARACTERS).any():
        raise InputError(f"Column '{name}' has text too long for Excel. Write .csv instead.")
    exact = values.dtype.is_integer() or values.dtype.is_decimal()
    if exact and (values.cast(pl.Float64).abs() >= 10**EXCEL_DIGITS).any():
        return values.cast(pl.String)
    return values.fill_nan(None) if values.dtype.is_float() else values


def _check_flat(frame: pl.DataFrame) -> None:
    for name, dtype in frame.schema.items():
        if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
            raise InputError(f"Column '{name}' is of type {dtype}, which only .parquet can hold.")
