"""Guesses at the id, the date and the label. Where it is unclear, there is no guess."""

import re
from dataclasses import dataclass

import polars as pl

from scorewright.core.features.candidates import named_as_id, words_of
from scorewright.core.values.categories import FLAGS
from scorewright.core.values.columns import natural_kind
from scorewright.settings.tables import Codes

MOST_OUTCOMES = 12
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
