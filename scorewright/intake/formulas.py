"""Keeping text in a CSV file from becoming a formula in a spreadsheet."""

import polars as pl

from scorewright.core.values.columns import is_text

_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
_DIGITS = r"([.,]?[0-9]+([.,'][0-9]+|\p{Zs}[0-9]{3})*\.?([eE][-+]?[0-9]+)?|(?i:inf(inity)?))"
_SIGNED_NUMBER = rf"^ *[-+] ?\p{{Sc}}?{_DIGITS} ?[%\p{{Sc}}]? *$"


def guard_formulas(table: pl.DataFrame, names: bool = True) -> tuple[pl.DataFrame, int]:
    """Put an apostrophe before each cell that would start a formula, and count them.

    Signed numbers stay as written. With `names`, the column names are guarded too.
    """
    columns = table.get_columns()
    text = [n for n, c in enumerate(columns) if is_text(c.dtype)]
    # One quick look at all columns together, since most have nothing to guard.
    starts = (pl.nth(n).cast(pl.String).str.contains(_FORMULA_START).any() for n in text)
    cells = 0
    for n, is_suspect in zip(text, table.select(starts), strict=True):
        if is_suspect.item():
            guarded, count = _guarded(columns[n].alias("cell").cast(pl.String))
            columns[n], cells = guarded.alias(columns[n].name), cells + count
    if names:
        header, count = _guarded(pl.Series(table.columns, dtype=pl.String))
        taken, cells = set(table.columns), cells + count
        for n, name in enumerate(header):
            if name != columns[n].name:
                free = next(
                    each for k in range(len(taken) + 1) if (each := "'" * k + name) not in taken
                )
                columns[n] = columns[n].alias(free)
    return pl.DataFrame({column.name: column for column in columns}), cells


def _guarded(cells: pl.Series) -> tuple[pl.Series, int]:
    # Most suspects are plain negative numbers, which a cast clears far faster than a pattern.
    others = cells.set(cells.cast(pl.Float64, strict=False).is_finite().fill_null(False), None)
    risky = others.str.contains(_FORMULA_START) & ~others.str.contains(_SIGNED_NUMBER)
    count = int(risky.sum())
    return ("'" + cells).zip_with(risky.fill_null(False), cells) if count else cells, count
