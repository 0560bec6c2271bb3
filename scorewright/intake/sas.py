"""A SAS data set, `.sas7bdat`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from scorewright.core.errors import InputError
from scorewright.intake.extras import extra
from scorewright.intake.part import Part, batch_rows, column_names
from scorewright.settings.sources import FileFormat

# SAS stores a date as a number, and only its display format tells. The library knows few of them.
_SECONDS = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601D[NTXZ]|NLDATM\w*"
)
_DAYS = (
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]"
    r"|(B|E|IS)8601DA|JULIAN|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)|NENGO|MINGUO"
)
_DAYS_TO_1970 = 3_653


def open_sas(path: Path, label: str, form: FileFormat) -> Part:
    library = extra("pyreadstat", "sas", label)
    # The file names its own encoding. The setting is for one that names it wrongly.
    encoding = None if form.encoding == FileFormat().encoding else form.encoding

    def read(**options: object) -> Any:
        try:
            return library.read_sas7bdat(
                path, encoding=encoding, disable_datetime_conversion=True, **options
            )
        # A TypeError comes of a column that has lost its name.
        except (library.ReadstatError, library.PyreadstatError, UnicodeError, TypeError) as error:
            if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
                raise InputError(
                    f"{label} is not in the encoding that it names. Set encoding, such as cp1252."
                ) from None
            raise InputError(f"{label} is empty, cut short or not a SAS data set.") from None

    _, about = read(metadataonly=True, output_format="dict")
    names = column_names(about.column_names, label)
    texts = [about.readstat_variable_types[name] == "string" for name in about.column_names]
    formats = [about.original_variable_types[name] or "" for name in about.column_names]

    def typed(columns: list[Any]) -> pl.DataFrame:
        return pl.DataFrame(dict(zip(names, map(_typed, columns, texts, formats), strict=True)))

    def batches(_: object) -> Iterator[pl.DataFrame]:
        size = batch_rows(len(names))
        for start in range(0, about.number_rows, size):
            chunk = read(row_offset=start, row_limit=size, output_format="dict")[0]
            yield typed(list(chunk.values()))

    schema = dict(typed([[] for _ in names]).schema)
    return Part(label, schema, batches, lambda index: f"row {index + 1}", declared=True)


def _typed(cells: Any, is_text: bool, display: str) -> pl.Series:
    """Blank text is missing, and so are the special missing values `.A` to `.Z` and `._`."""
    if is_text:
        return pl.Series(cells, dtype=pl.String).replace("", None)
    numbers = pl.Series(cells, dtype=pl.Float64).fill_nan(None)
    style = display.upper().rstrip("0123456789.")
    for pattern, per_day in ((_DAYS, 1), (_SECONDS, 86_400)):
        if re.fullmatch(pattern, style):
            return (numbers // per_day - _DAYS_TO_1970).cast(pl.Int32, strict=False).cast(pl.Date)
    return numbers
