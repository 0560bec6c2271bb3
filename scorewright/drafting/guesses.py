"""What each column is for, guessed from its name and values. An unclear case gets no guess."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from scorewright.core.features.candidates import ScreeningRows, named_as_id, words_of
from scorewright.core.values.categories import FLAGS
from scorewright.core.values.columns import as_numbers, natural_kind
from scorewright.settings.tables import Codes

MOST_OUTCOMES = 12
_LEAST_CODED_ROWS, _MANY_VALUES = 5, 20

# Patterns for `says`, which matches the words of a column's name.
WRITTEN_LATER = (
    r"\b(recover(y|ies|ed)|settlement|hardship|writ(e|ten) ?off|pymnt|out prncp|total rec)\b"
    r"|\b(last|next|total) (payment|paid|credit pull|fico)\b|\b(payment plan|deferral)\b"
    r"|\b(default(ed)?|closed|closure|charge ?off) (date|on|at|amount)\b"
)
PROTECTED = (
    r"\b(sex|gender|race|ethnic\w*|religio\w*|marital|marriage|married|family status|nationality"
    r"|citizen\w*|foreign|disab\w*|pregnan\w*|birth\w*|dob)\b"
    r"|^((applicant|customer|client|person|borrower) )?age( in years| years)?$"
)
LENDERS_VIEW = r"\b(grade|int(erest)? rate|apr)\b"
_BAD_VALUE = r"\b(bad|charged? ?off|writ(e|ten) ?off|default(ed)?|fraud)\b"
_GOOD_VALUE = r"\b(good|fully paid|paid (off|in full)|repaid|(no|non|not) (default(ed)?|fraud))\b"
_BAD_NAME = r"\b(bad|default(ed)?|charged? ?off|fraud|churn(ed)?|serious dlq\w*)\b"
_GOOD_NAME = r"\b(good|repaid|(no|non|not) default)\b"
_OUTCOME_NAME = r"\b(target|label|outcome)\b|^(loan )?status$|^(y|class)$"
_EARLIER = r"\b(prior|prev|previous|past|history|on file|bureau)\b"
_CUSTOMER = r"\b(customer|cust|client|member|borrower|person)\b"
_START_DATES = (r"\b(appl\w*|app|request\w*)\b", r"\b(issued?|orig\w*|booked|disburs\w*)\b")


@dataclass(frozen=True)
class Outcome:
    column: str
    bad: Codes
    good: Codes
    others: Codes = ()


def says(pattern: str, text: str) -> bool:
    return re.search(pattern, " ".join(words_of(text))) is not None


def guess_keys(columns: dict[str, pl.Series]) -> dict[str, str]:
    """The settings `id` and `customer`, where a column is named and filled like one."""
    keys = [name for name, c in columns.items() if named_as_id(name) and not c.has_nulls()]
    customers = [name for name in keys if says(_CUSTOMER, name) and says(r"\b(id|key)\b", name)]
    unique = [name for name in keys if columns[name].is_unique().all()]
    own = min(unique, key=customers.__contains__, default=None)
    found = {"id": own, "customer": next((name for name in customers if name != own), None)}
    return {setting: name for setting, name in found.items() if name}


def guess_date(columns: dict[str, pl.Series]) -> str | None:
    dates = [name for name, c in columns.items() if c.dtype == pl.Date and not c.has_nulls()]
    for pattern in (*_START_DATES, r"^(date|month)$"):
        for name in dates:
            if says(pattern, name):
                return name
    return None


def guess_outcome(columns: dict[str, pl.Series]) -> Outcome | None:
    """The one column that names itself, or its values, as the outcome."""
    few = {
        name: values.drop_nulls()
        for name, values in columns.items()
        if natural_kind(values.dtype)
        and 2 <= values.drop_nulls().n_unique() <= MOST_OUTCOMES
        and not says(_EARLIER, name)
    }
    flagged = [found for name in few if (found := _from_name(name, few[name]))]
    worded = [found for name in few if (found := _from_values(name, few[name]))]
    named = [found for found in worded if says(f"{_OUTCOME_NAME}|{_BAD_NAME}", found.column)]
    best = flagged + named or worded
    return best[0] if len(best) == 1 else None


def _from_values(name: str, values: pl.Series) -> Outcome | None:
    distinct = sorted(map(str, values.unique()))
    good = tuple(value for value in distinct if says(_GOOD_VALUE, value))
    bad = tuple(value for value in distinct if says(_BAD_VALUE, value) and value not in good)
    others = tuple(value for value in distinct if value not in good + bad)
    return Outcome(name, bad, good, others) if bad and good else None


def _from_name(name: str, values: pl.Series) -> Outcome | None:
    distinct = sorted(values.unique())
    yes, no = (
        tuple(value for value in distinct if FLAGS.get(str(value).lower()) is flag)
        for flag in (True, False)
    )
    if not (yes and no) or len(yes + no) < len(distinct):
        return None
    if says(_GOOD_NAME, name):
        return None if says(r"\bbad\b", name) else Outcome(name, bad=no, good=yes)
    # A name such as "target" does not say which value is bad, so 1 must also be the rarer.
    rarer = values.is_in(yes).sum() * 2 < len(values)
    if says(_BAD_NAME, name) or (rarer and says(_OUTCOME_NAME, name)):
        return Outcome(name, bad=yes, good=no)
    return None


def labelled_rows(columns: dict[str, pl.Series], outcome: Outcome | None) -> ScreeningRows:
    nobody = np.zeros(len(next(iter(columns.values()))), dtype=bool)
    if outcome is None:
        return ScreeningRows(goods=nobody, bads=nobody, rejects=nobody, applications=~nobody)
    goods, bads = (
        columns[outcome.column].is_in(codes).fill_null(False).to_numpy()
        for codes in (outcome.good, outcome.bad)
    )
    return ScreeningRows(goods=goods, bads=bads, rejects=nobody, applications=~nobody)


def special_codes(values: pl.Series) -> list[int]:
    """Common whole numbers at either end of a quantity that are plainly no part of it."""
    if not values.dtype.is_numeric():
        return []
    numbers = as_numbers(values)
    distinct, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(distinct) < _MANY_VALUES:
        return []
    common = (counts >= max(_LEAST_CODED_ROWS, counts.sum() / 1_000)) & (distinct % 1 == 0)
    negative = distinct < 0
    codes = set(distinct[negative & common]) if negative.sum() <= 3 else set()
    span = distinct[-2] - distinct[1]
    for end, beside in ((0, 1), (-1, -2)):
        gap = abs(distinct[end] - distinct[beside])
        nines = re.fullmatch(r"-?9{2,}", f"{distinct[end]:.0f}") and gap > span / 10
        if common[end] and distinct[end] and (nines or gap > 3 * span):
            codes.add(distinct[end])
    return sorted(map(int, codes))
