"""Guesses at the columns that leak the outcome, are protected, or hold special codes."""

import re

import numpy as np
import polars as pl

from scorewright.core.features.candidates import ScreeningRows
from scorewright.core.values.columns import as_numbers
from scorewright.drafting.roles import Outcome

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
_LEAST_CODED_ROWS, _MANY_VALUES = 5, 20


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
