"""Every column that scoring can add to an applicant's row."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from scorewright.core.card.card import BinnedRows, Card, in_row_order, scores_of
from scorewright.core.card.reasons import REASON_COLUMNS, reasons_of
from scorewright.core.strategy.policy import DECLINE, NO_DATA


def outputs(
    card: Card,
    frame: pl.DataFrame,
    placed: Sequence[BinnedRows],
    *,
    reasons: bool = False,
    points: bool = False,
) -> pl.DataFrame:
    """`score`, `pd`, the policy's columns and, for a set of cards, `segment` and `fallback`.

    On request `reason_<n>` and `points_<name>` too. `placed` is `card.place(frame)`.
    """
    scored = scores_of(placed)
    added = card.apply_policy(scored, frame).hstack(marks(card, frame, placed))
    if reasons:
        given = ranked_reasons(placed)
        if card.policy.decides:
            given = _rule_first(card, scored, frame, given)
        added = added.hstack(given)
    if points:
        added = added.hstack(in_row_order(placed, [_points(each) for each in placed]))
    return added


def ready_to_score(card: Card, frame: pl.DataFrame) -> pl.DataFrame:
    """A user's table as the card reads it. It may lack the columns of a source that is down."""
    down = [source for source in card.sources if source.state == "down"]
    absent = {name for source in down for name in source.reads} - set(frame.columns)
    frame = card.read(frame.with_columns(pl.lit(None).alias(name) for name in sorted(absent)))
    for source in card.sources:
        source.refuse_hidden_outage(frame)
    return frame


def marks(card: Card, frame: pl.DataFrame, placed: Sequence[BinnedRows]) -> list[pl.Series]:
    """A row under an outage has no segment, since what decides that may be missing."""
    found = []
    fallback = pl.repeat(None, frame.height if card.sources else 0, dtype=pl.String, eager=True)
    for variant, each in zip(card.variants, placed[1:], strict=False):
        if variant.down and not isinstance(each.rows, slice):
            fallback.scatter(each.rows, variant.title)
    if card.segments:
        segment = pl.Series("segment", card.segments.names).gather(card.segments.assign(frame))
        found.append(segment.set(fallback.is_not_null(), None) if card.sources else segment)
    return [*found, fallback.alias("fallback")] if card.sources else found


def ranked_reasons(placed: Sequence[BinnedRows]) -> pl.DataFrame:
    ranked = [reasons_of(p.card).rank(p.card.characteristics, p.assigned) for p in placed]
    return in_row_order(placed, [each.cast(pl.String) for each in ranked] if placed[1:] else ranked)


def _rule_first(
    card: Card, scored: pl.DataFrame, frame: pl.DataFrame, given: pl.DataFrame
) -> pl.DataFrame:
    """The card's own reasons follow a rule only where the score would have declined too."""
    rule, words = card.policy.rule_of(frame, card.without_data(frame)), given.dtypes[0]
    if isinstance(words, pl.Enum) and not card.policy.rules:
        words = pl.Enum(list(dict.fromkeys([*words.categories, NO_DATA])))
    else:
        words = pl.String()
    given = given.cast(words)
    if not rule.count():
        return given
    by_score = card.policy.model_copy(update={"rules": ()}).apply(scored, frame)
    too_low = by_score["decision"] == DECLINE if card.policy.cutoffs else pl.lit(False)
    follow = too_low & (rule != NO_DATA)
    moved = [
        pl.lit(rule.cast(words)),
        *(pl.when(follow).then(name) for name in REASON_COLUMNS[:-1]),
    ]
    return given.select(
        pl.when(rule.is_null()).then(name).otherwise(other).alias(name)
        for name, other in zip(REASON_COLUMNS, moved, strict=True)
    )


def _points(placed: BinnedRows) -> pl.DataFrame:
    return pl.DataFrame(
        {
            f"points_{c.name}": np.array([b.points for b in c.bins]).take(placed.assigned[c.name])
            for c in placed.card.characteristics
        }
    )
