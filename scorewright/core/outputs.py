"""Every column that scoring can add to an applicant's row."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from scorewright.core.bins import Codes
from scorewright.core.card import Card
from scorewright.core.reasons import reasons_of


def outputs(
    card: Card,
    frame: pl.DataFrame,
    assigned: Mapping[str, Codes],
    *,
    reasons: bool = False,
    points: bool = False,
) -> pl.DataFrame:
    """`score`, `pd` and the policy's columns; on request `reason_<n>` and `points_<name>` too."""
    added = card.policy.apply(card.score_assigned(assigned), frame)
    if reasons:
        added = added.hstack(reasons_of(card).rank(card.characteristics, assigned))
    if points:
        earned = {
            f"points_{c.name}": np.array([bin_.points for bin_ in c.bins]).take(assigned[c.name])
            for c in card.characteristics
        }
        added = added.hstack(pl.DataFrame(earned))
    return added
