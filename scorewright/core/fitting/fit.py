"""From features and labels to a card."""

from collections.abc import Mapping, Sequence

import polars as pl
from numpy.typing import ArrayLike

from scorewright.core.fitting.results import Fit
from scorewright.core.options import CardOptions

__all__ = ["Fit", "fit_card"]


def fit_card(
    features: pl.DataFrame,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    options: CardOptions | None = None,
    *,
    specials: Mapping[str, Sequence[float]] | None = None,
    later: pl.DataFrame | None = None,
    later_weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    seed: int = 0,
) -> Fit:
    """Bin, screen, select, fit and scale."""
    raise NotImplementedError
