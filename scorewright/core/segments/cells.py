"""From a choice of a column's cells to the condition that picks the same applicants."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from scorewright.core.binning.prebins import Prebins
from scorewright.core.card.conditions import Missing, Otherwise, Range, listed_values
from scorewright.core.card.predicates import Among, Comparison, IsNull, Not, Predicate, joined
from scorewright.core.values.weights import Mask

# For each column that was tested on the way to a node of a tree, the cells that lead there.
Path = Mapping[str, Mask]


def narrowed(path: Path, name: str, cells: Mask) -> Path:
    return {**path, name: cells & path.get(name, True)}


def path_condition(path: Path, columns: Mapping[str, Prebins]) -> Predicate:
    return joined("and", [_condition(columns[name], cells) for name, cells in path.items()])


def _condition(column: Prebins, cells: Mask) -> Predicate:
    """A number's chosen ranges must be neighbours."""
    name = column.name
    chosen, rest = (list(compress(column.conditions, mask)) for mask in (cells, ~cells))
    ranges = [condition for condition in chosen if isinstance(condition, Range)]
    parts: list[Predicate] = []
    if ranges or Otherwise() in chosen:
        span = Range(low=ranges[0].low, high=ranges[-1].high) if ranges else Range()
        parts.append(joined("and", _within(name, span, listed_values(rest))))
    if (listed := listed_values(chosen)) and Otherwise() not in chosen:
        parts.append(_among(name, listed))
    if Missing() in chosen:
        parts.append(IsNull(column=name))
    return joined("or", parts)


def _within(name: str, span: Range, but: Sequence[str | float]) -> list[Predicate]:
    parts: list[Predicate] = []
    if span.low is not None:
        parts.append(Comparison(column=name, operator=">=", value=span.low))
    if span.high is not None:
        parts.append(Comparison(column=name, operator="<", value=span.high))
    low = -np.inf if span.low is None else span.low
    high = np.inf if span.high is None else span.high
    if inside := [value for value in but if isinstance(value, str) or low <= value < high]:
        parts.append(Not(part=Among(column=name, values=tuple(inside))))
    return parts or [Not(part=IsNull(column=name))]


def _among(name: str, values: Sequence[str | float]) -> Predicate:
    if len(values) == 1:
        return Comparison(column=name, operator="=", value=values[0])
    return Among(column=name, values=tuple(values))
