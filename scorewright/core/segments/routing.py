"""Which segment an applicant is in, as data that a card stores. Everyone is in exactly one."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, model_validator

from scorewright.core.card.predicates import Predicate, columns_read, first_match
from scorewright.core.value import Value
from scorewright.core.values.columns import Kind, as_numbers, column_of
from scorewright.core.values.weights import Floats

OTHER = "other"


class SegmentConditions(Value):
    """The first condition that is true decides. The last name is for whoever meets none."""

    kind: Literal["conditions"] = "conditions"
    names: tuple[str, ...]
    conditions: tuple[Predicate, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_everyone(self) -> Self:
        if not len(set(self.names)) == len(self.names) == len(self.conditions) + 1:
            raise ValueError(
                "each condition needs a name of its own, and so do those who meet none"
            )
        return self

    @classmethod
    def named(cls, conditions: Mapping[str, Predicate]) -> Self:
        rest = OTHER
        while rest in conditions:
            rest = f"({rest})"
        return cls(names=(*conditions, rest), conditions=tuple(conditions.values()))

    @property
    def columns(self) -> dict[str, Kind | None]:
        return columns_read(*self.conditions)

    def assign(self, frame: pl.DataFrame) -> NDArray[np.intp]:
        """Each row's position in `names`."""
        return first_match(list(self.conditions), frame)


class ClusterAxis(Value):
    """One column as a z-score. It is held within `low` and `high`; no value counts as the mean."""

    column: str
    specials: tuple[float, ...] = ()
    low: float
    high: float
    mean: float
    spread: PositiveFloat

    def place(self, frame: pl.DataFrame) -> Floats:
        values = as_numbers(column_of(frame, self.column))
        unknown = np.isnan(values) | np.isin(values, self.specials)
        return np.where(unknown, 0.0, (values.clip(self.low, self.high) - self.mean) / self.spread)


class Centre(Value):
    """A point that stands for a segment. A Gaussian also has a shape and a head start."""

    segment: int
    at: tuple[float, ...]
    whitening: tuple[tuple[float, ...], ...] | None = None
    bonus: float = 0.0

    def distance(self, points: list[Floats]) -> Floats:
        # Summed term by term, so that a row's result is the same alone as in any batch.
        offsets = [along - at for along, at in zip(points, self.at, strict=True)]
        if self.whitening:
            offsets = [
                np.asarray(sum(w * offset for w, offset in zip(row, offsets, strict=True) if w))
                for row in self.whitening
            ]
        return np.asarray(sum(offset * offset for offset in offsets) - self.bonus)


class Clusters(Value):
    """The nearest centre decides, and the first of equally near ones."""

    kind: Literal["clusters"] = "clusters"
    method: str
    names: tuple[str, ...]
    axes: tuple[ClusterAxis, ...] = Field(min_length=1)
    centres: tuple[Centre, ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if any(len(c.at) != len(self.axes) or c.segment >= len(self.names) for c in self.centres):
            raise ValueError("each centre needs a value on every axis, and a named segment")
        return self

    @property
    def columns(self) -> dict[str, Kind | None]:
        return {axis.column: "number" for axis in self.axes}

    def assign(self, frame: pl.DataFrame) -> NDArray[np.intp]:
        points = [axis.place(frame) for axis in self.axes]
        nearest, segment = np.full(frame.height, np.inf), np.zeros(frame.height, np.intp)
        for centre in self.centres:
            distance = centre.distance(points)
            segment[distance < nearest] = centre.segment
            np.minimum(nearest, distance, out=nearest)
        return segment


Routing = Annotated[SegmentConditions | Clusters, Field(discriminator="kind")]
