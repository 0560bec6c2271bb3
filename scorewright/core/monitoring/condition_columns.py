"""The columns that segments, cut-offs and rules read, in development and in a batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from scorewright.core.card.bins import MAX_BINS, Codes, assign
from scorewright.core.card.card import Card
from scorewright.core.card.conditions import Condition, Missing, OneOf, Otherwise, Range
from scorewright.core.card.input_column import DevelopmentShares
from scorewright.core.card.predicates import IsNull, Predicate, columns_read, is_missing, leaves
from scorewright.core.monitoring.baseline import is_set_by_month
from scorewright.core.monitoring.distribution import BinDistribution
from scorewright.core.monitoring.symptoms import (
    LEAST_GROUP,
    BatchColumn,
    Symptom,
    comparable,
    renamed,
    symptoms,
)
from scorewright.core.monitoring.units import has_few_values
from scorewright.core.segments.routing import SegmentConditions
from scorewright.core.values.columns import Kind, as_numbers
from scorewright.core.values.weights import Floats, weighted_quantile

_QUANTILES = 0.05, 0.25, 0.5, 0.75, 0.95
# The bins of a column that is only asked whether it is missing.
_PRESENCE: list[Condition] = [Range(), Missing()]


def with_development_shares(
    card: Card,
    values: Callable[[str], pl.LazyFrame],
    weights: Floats,
    months: pl.Series | None = None,
) -> Card:
    """Record the shares of each column that a condition reads and that some part does not bin.

    `values` gives one column for the cases that have these `weights` and `months`.
    """
    read = card.policy.columns | (card.segments.columns if card.segments else {})
    schema = {}
    for name, column in card.input_columns.items():
        shares = None
        if name in read and not all(name in part.names for part in card.parts.values()):
            cells = column.read(values(name).collect().to_series(), card.categories[name])
            bins = _bins(card, name, cells, weights)
            codes, numbers = _binned(bins, cells)
            filled = np.bincount(codes, weights, len(bins)) / weights.sum()
            shares = DevelopmentShares(
                bins=bins,
                shares=filled.round(6).tolist(),
                rows=len(cells),
                few_values=has_few_values(numbers),
                set_by_month=months is not None
                and is_set_by_month(pl.Series(codes), months, filled),
            )
        schema[name] = column.model_copy(update={"development": shares})
    return card.with_input_schema(schema)


def condition_column(usual: DevelopmentShares, cells: pl.Series) -> BatchColumn:
    """A batch's column, in the bins that the card recorded for it."""
    # Unlike a characteristic's "otherwise", this one may hold most applicants.
    bins = [
        OneOf(values=(each.label,)) if each == Otherwise() and share >= LEAST_GROUP else each
        for each, share in zip(usual.bins, usual.shares, strict=True)
    ]
    distribution = BinDistribution(weights=usual.shares, size=usual.rows)
    return BatchColumn(bins, distribution, *_binned(usual.bins, cells))


def condition_symptoms(
    card: Card, name: str, usual: DevelopmentShares, column: BatchColumn, in_time_order: bool
) -> Iterator[Symptom]:
    """The column's symptoms. Those that a file of one segment would show are a "choice"."""
    segments: list[Predicate] = [each.when for each in card.policy.cutoffs if each.when]
    if isinstance(card.segments, SegmentConditions):
        segments += card.segments.conditions
    asks_if_missing = any(IsNull(column=name) in leaves(each) for each in segments)
    # Beyond this lie defaults such as 9999.
    largest_code = 4 * max(abs(getattr(each, "low", None) or 1) for each in usual.bins)
    for symptom in symptoms(column, in_time_order):
        if usual.set_by_month and symptom.kind != "empty":
            continue
        is_segment = symptom.kind == "empty" and asks_if_missing and symptom.lookalike != "none"
        if symptom.kind == "stuck" and name in columns_read(*segments):
            value = float(np.median(column.values[symptom.rows]))
            is_named = value in (0, *card.constants[name]) and symptom.lookalike != "none"
            is_segment = is_named or (usual.few_values and abs(value) <= largest_code)
        yield replace(symptom, lookalike="choice") if is_segment else symptom
    if Otherwise() in usual.bins:
        yield from renamed(column, usual.bins.index(Otherwise()))


def _bins(card: Card, name: str, cells: pl.Series, weights: Floats) -> list[Condition]:
    """A bin for each category that a condition names, or ranges between the numbers named."""
    named = card.constants[name]
    if not named:
        return _PRESENCE
    if name not in card.compared_with(float):
        held = ["true", "false"] if name in card.compared_with(bool) else card.categories[name]
        # The last bin that there is room for takes the rest.
        groups = [(each,) for each in held[: MAX_BINS - 3]] + [tuple(held[MAX_BINS - 3 :])]
        return [*(OneOf(values=each) for each in groups if each), Otherwise(), Missing()]
    cuts = {each for each in named[: MAX_BINS // 2] if isinstance(each, float)}
    numbers = as_numbers(cells)
    # A rule's own cut may be far from any value, so quantiles show the scale. Most rows may hold
    # the least value, such as 0, and one digit gives no applicant's value away.
    is_above = np.isfinite(numbers) & (numbers > np.fmin.reduce(numbers)) & (weights > 0)
    if is_above.any():
        quantiles = weighted_quantile(numbers[is_above], _QUANTILES, weights[is_above])
        cuts |= {float(f"{each:.1g}") for each in quantiles}
    edges = [None, *sorted(cuts), None]
    return [*(Range(low=low, high=high) for low, high in pairwise(edges)), Missing()]


def _binned(bins: Sequence[Condition], cells: pl.Series) -> tuple[Codes, Floats]:
    """Each row's bin, and its value as a number."""
    if list(bins) == _PRESENCE:
        cells = pl.Series(np.where(is_missing(cells), np.nan, 0.0))
    kind: Kind = "category" if Otherwise() in bins else "number"
    return assign(kind, bins, cells), comparable(cells, kind)
