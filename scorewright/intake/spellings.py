"""How people write numbers, dates and flags. Text in; null where it is none."""

from typing import Literal

import polars as pl

from scorewright.core.errors import InputError
from scorewright.core.values.categories import FLAGS
from scorewright.core.values.text import category_keys

Mark = Literal[".", ","]
EXACT_UP_TO = 2**53

DAY_FIRST, MONTH_FIRST = "%d-%m-%Y", "%m-%d-%Y"
UNIT = r"[%$€£¥₹]"

_FULL_WIDTH = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,-%"}
_TIME = r"(?i)(?:T|\s+|:)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:Z|UTC|[+-][\d:]{2,5})?$"
_MONTH_NAME = (
    r"(jan)uary|(feb)ruary|(mar)ch|(apr)il|(jun)e|(jul)y|(aug)ust|(sep)t(?:ember)?"
    r"|(oct)ober|(nov)ember|(dec)ember"
)
# The parser is lenient about digits, so each layout must first have its shape.
_LAYOUTS = {
    "%Y-%m-%d": r"^\d{4}-\d\d?-\d\d?$",
    "%Y-%m": r"^\d{4}-\d\d?$",
    "%m-%Y": r"^\d\d?-\d{4}$",
    "%b-%Y": r"^[a-z]{3}-\d{4}$",
    "%Y-%b": r"^\d{4}-[a-z]{3}$",
    "%d-%b-%Y": r"^\d\d?-[a-z]{3}-\d{4}$",
    # The years 40 to 69 could be a birth or a maturity, so they are refused.
    "%d-%b-%y": r"^\d\d?-[a-z]{3}-[0-37-9]\d$",
    "%b-%d-%Y": r"^[a-z]{3}-\d\d?-\d{4}$",
    "%d%b%Y": r"^\d\d[a-z]{3}\d{4}$",
    "%Y%m%d": r"^(19|20)\d{6}$",
    "%Y%m": r"^(19|20)\d{4}$",
}
# From 1990 to 2099. The day counts of SAS and Unix fall below, so they are refused, not misread.
_EXCEL_DAYS = (32_874, 73_051)
_EXCEL_DAYS_TO_1970 = 25_569


def tidy(text: pl.Series) -> pl.Series:
    """Without the differences that no one can see."""
    plain = text.str.normalize("NFC").str.replace_all("[\xa0\u202f]", " ")
    return plain.str.strip_chars(" \t\r\n\0")


def numbers(text: pl.Series, mark: Mark) -> pl.Series:
    """Reads `1,234.5`, `1 234.5`, `12%`, `$12`, `(12)` and `12-`, or their decimal-comma forms."""
    simple = text if mark == "." else text.str.replace_many([".", ","], ["x", "."])
    values = simple.cast(pl.Float64, strict=False)
    if len(rest := (values.is_null() & ~text.str.contains("[a-zA-Z]")).arg_true()):
        values.scatter(rest, _formatted_numbers(text.gather(rest), mark))
    return values.fill_nan(None)


def plain_integers(text: pl.Series) -> pl.Series | None:
    """None unless each is written just as a program would write it, and a double can hold it."""
    whole = text.cast(pl.Int64, strict=False)
    small = whole.is_between(-EXACT_UP_TO, EXACT_UP_TO, closed="none").all()
    return (
        whole if text.dtype == pl.String and small and whole.cast(pl.String).equals(text) else None
    )


def _formatted_numbers(text: pl.Series, mark: Mark) -> pl.Series:
    group = "[, '\u2019]" if mark == "." else "[. '\u2019]"
    # Groups of two before the last are the Indian way: 12,34,567.
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}|\d*)"
    bare = (
        pl.first()
        .str.replace_many(_FULL_WIDTH)
        .str.replace(rf"^([-(]?){UNIT} ?| ?{UNIT}(\)?)$", "${1}${2}")
        .str.replace(r"^\((.+)\)$|^(.+)-$|^\u2212(.+)$", "-${1}${2}${3}")
    )
    digits = pl.first().str.replace_all(group, "").str.replace(mark, ".", literal=True)
    shaped = pl.first().str.contains(rf"^[-+]?{whole}(?:[{mark}]\d+)?$")
    parsed = pl.when(shaped).then(digits).cast(pl.Float64, strict=False)
    return text.to_frame("text").select(bare).select(parsed).to_series()


def dates(text: pl.Series, layout: str | None) -> pl.Series:
    """The day as written, in `layout` or any spelling that has one meaning. A month is its 1st."""
    day = pl.first().str.replace(_TIME, "").str.replace(r"^(\d+)\.0$", "${1}")
    dashed = (
        day.str.to_lowercase()
        .str.replace(r"^\d+\.\d+$", "")  # 2019.1 may be January or October.
        .str.replace_all(r"[-/., ]+", "-")
        .str.replace(_MONTH_NAME, "".join(f"${{{group}}}" for group in range(1, 12)))
    )
    forms = text.to_frame("text").with_columns(day=day, dashed=dashed)
    shapes = dict(_LAYOUTS)
    attempts = []
    if layout in (DAY_FIRST, MONTH_FIRST):
        shapes[layout] = r"^\d\d?-\d\d?-\d{4}$"
    elif layout:
        attempts += [_date(pl.col(form), layout) for form in ("text", "day")]
    for known, shape in shapes.items():
        if forms["dashed"].str.contains(shape).any():
            attempts.append(
                _date(pl.when(pl.col("dashed").str.contains(shape)).then("dashed"), known)
            )
    serial = pl.col("text").cast(pl.Float64, strict=False).floor()
    days = pl.when(serial.is_between(*_EXCEL_DAYS)).then(serial - _EXCEL_DAYS_TO_1970)
    attempts.append(days.cast(pl.Int32, strict=False).cast(pl.Date))
    try:
        return forms.select(pl.coalesce(attempts)).to_series()
    except pl.exceptions.PolarsError:
        raise InputError(f"date_format '{layout}' is not a layout such as %d/%m/%Y.") from None


def _date(text: pl.Expr, layout: str) -> pl.Expr:
    if layout in ("%b-%Y", "%Y-%b"):
        # Without a day, the parser insists on a capital in the month's name.
        text, layout = "1-" + text, f"%d-{layout}"
    date = text.str.to_date(layout, strict=False)
    return pl.when(date.dt.year() >= 1000).then(date)


def flags(text: pl.Series) -> pl.Series:
    return category_keys(text).replace_strict(FLAGS, default=None, return_dtype=pl.Boolean)
