"""Tables as CSV and Excel, in which no text becomes a formula."""

from collections.abc import Mapping
from io import BytesIO

import polars as pl

from scorewright.core.errors import InputError
from scorewright.intake.formulas import guard_formulas
from scorewright.intake.output import EXCEL_CHARACTERS

_FORMATS = dict.fromkeys(("share", "bad_rate", "pd", "expected_pd"), "0.00%")
_FORMATS |= dict.fromkeys(("woe", "iv"), "0.000") | {"average_points": "0.0"}
_FORMATS |= dict.fromkeys(("rows", "goods", "bads", "limit"), "#,##0")
_WIDEST_COLUMN = 100


def csv_bytes(table: pl.DataFrame) -> bytes:
    safe, _ = guard_formulas(table)
    return safe.write_csv().encode()


def workbook_bytes(tables: Mapping[str, pl.DataFrame]) -> bytes:
    """A sheet for each table."""
    from xlsxwriter import Workbook

    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        for title, table in tables.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 1)
            for place, column in enumerate(table):
                side = {"align": "right"} if column.dtype.is_numeric() else {"indent": 1}
                header = book.add_format({"bold": True, "bg_color": "#E8EDF3", "bottom": 1} | side)
                body = book.add_format({"num_format": _FORMATS.get(column.name, "General")} | side)
                sheet.set_column(place, place, _width(column))
                sheet.write_string(0, place, column.name, header)
                for row, cell in enumerate(column, 1):
                    if cell is not None:
                        write = sheet.write_string if isinstance(cell, str) else sheet.write
                        write(row, place, cell, body)
    return file.getvalue()


def _width(column: pl.Series) -> int:
    longest = max((len(str(cell)) for cell in column if cell is not None), default=0)
    if longest > EXCEL_CHARACTERS:
        raise InputError(f"Column '{column.name}' has text too long for Excel. Export CSV instead.")
    shown = 8 if column.name in _FORMATS else longest
    return min(max(shown, len(column.name)) + 3, _WIDEST_COLUMN)
