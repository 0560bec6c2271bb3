"""The scorecard: its characteristics and scale, and for a set of cards, which one scores whom."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, model_validator

from scorewright.core.card.bins import Codes
from scorewright.core.card.characteristic import Characteristic, table_html
from scorewright.core.card.conditions import Missing, Otherwise
from scorewright.core.card.input_column import InputColumn
from scorewright.core.card.predicates import (
    Constant,
    IsNull,
    Predicate,
    columns_read,
    constants_of,
    joined,
    matches,
)
from scorewright.core.card.reasons import Reasons
from scorewright.core.card.scaling import Scaling
from scorewright.core.errors import InputError, suggestion
from scorewright.core.segments.outages import MOST_SOURCES, SourceInputs
from scorewright.core.segments.routing import Clusters, Routing, SegmentConditions
from scorewright.core.strategy.policy import Policy, has_no_data
from scorewright.core.threads import map_in_threads, row_blocks
from scorewright.core.value import Value
from scorewright.core.values.columns import Kind, column_of

POOLED = "pooled"


class Variant(Value):
    """A card within a card: one segment's own, or the fallback for sources that are `down`."""

    segment: str | None = None
    down: tuple[str, ...] = ()
    characteristics: tuple[Characteristic, ...] = Field(min_length=1)
    reasons: Reasons | None = None

    @property
    def title(self) -> str:
        if self.segment is None:
            return f"without {' and '.join(self.down)}"
        return self.segment if self.segment not in ("", POOLED) else f"segment '{self.segment}'"


class BinnedRows(NamedTuple):
    """The rows of a table that one single card scores, and their bins."""

    title: str
    card: "Card"
    rows: NDArray[np.intp] | slice
    assigned: dict[str, Codes]


class Card(Value):
    """A score is the sum of one bin's points from each characteristic; the PD follows from it.

    With `variants` it is a set of cards on one scale, and each row is scored by one of its `parts`.
    `characteristics` and `reasons` are then the pooled card's, for rows that no variant takes.
    """

    format_version: Literal[1, 2] = 2
    scaling: Scaling
    characteristics: tuple[Characteristic, ...] = Field(min_length=1)
    policy: Policy = Field(default_factory=Policy)
    reasons: Reasons | None = None
    segments: Routing | None = None
    sources: tuple[SourceInputs, ...] = Field((), max_length=MOST_SOURCES)
    variants: tuple[Variant, ...] = ()
    # Format 1 has none. A column that is not here is read as `InputColumn.usual`.
    input_schema: dict[str, InputColumn] = Field({}, exclude_if=lambda schema: not schema)

    @model_validator(mode="after")
    def _parts_are_whole(self) -> Self:
        for part in self._holders:
            names = [each.name for each in part.characteristics]
            if len(set(names)) < len(names):
                raise ValueError("two characteristics have the same name")
            if part.reasons and set(part.reasons.reference) != set(names):
                raise ValueError(
                    "the reasons' reference points must name exactly the characteristics"
                )
        segments = self.segments.names if self.segments else ()
        for variant in self.variants:
            known = set(variant.down) <= {source.name for source in self.sources}
            if (variant.segment in segments) == bool(variant.down) or not known:
                raise ValueError(f"the variant '{variant.title}' is for no segment or outage")
        if self.sources and not any(variant.down for variant in self.variants):
            raise ValueError("a source needs a fallback")
        if len(self.parts) <= len(self.variants):
            raise ValueError("two variants have the same title")
        for name, kind in self.inputs.items() if self.input_schema else ():
            if kind and name in self.input_schema and self.input_schema[name].kind != kind:
                raise ValueError(f"input_schema and the bins disagree on the kind of '{name}'")
        return self

    @property
    def _holders(self) -> list["Card | Variant"]:
        return [self, *self.variants]

    @property
    def parts(self) -> dict[str, "Card"]:
        """The single cards by title, the pooled one first. A single card has the title ""."""
        if not self.variants:
            return {"": self}
        titles = [POOLED, *(variant.title for variant in self.variants)]
        return {
            title: Card.model_construct(
                scaling=self.scaling, characteristics=part.characteristics, reasons=part.reasons
            )
            for title, part in zip(titles, self._holders, strict=True)
        }

    def with_parts(self, parts: Sequence["Card"]) -> Self:
        """The same set, with each part's characteristics and reasons replaced."""
        pooled, *others = (
            {"characteristics": p.characteristics, "reasons": p.reasons} for p in parts
        )
        variants = (v.model_copy(update=new) for v, new in zip(self.variants, others, strict=True))
        return self.model_copy(update=pooled | {"variants": tuple(variants)})

    @property
    def titled(self) -> list[Characteristic]:
        """Every part's characteristics, under names that say whose they are."""
        return [
            each.model_copy(update={"name": titled(each.name, title)})
            for title, part in self.parts.items()
            for each in part.characteristics
        ]

    @property
    def names(self) -> list[str]:
        """The columns that earn points, in any part."""
        return list(
            dict.fromkeys(each.name for part in self._holders for each in part.characteristics)
        )

    @property
    def columns(self) -> dict[str, Kind | None]:
        """Every column that the score turns on: the characteristics, segments and outages."""
        routing = self.segments.columns if self.segments else {}
        outages = columns_read(*(source.down_when for source in self.sources if source.down_when))
        kinds = {c.name: c.kind for part in self._holders for c in part.characteristics}
        return kinds | {name: k for name, k in (outages | routing).items() if name not in kinds}

    @property
    def inputs(self) -> dict[str, Kind | None]:
        """Every column that `score` reads: `columns`, then what the cut-offs and rules add."""
        kinds = self.columns
        return kinds | {name: k for name, k in self.policy.columns.items() if name not in kinds}

    @property
    def input_columns(self) -> dict[str, InputColumn]:
        """How each of the `inputs` is read."""
        return {
            name: self.input_schema.get(name) or InputColumn.usual(kind or "category")
            for name, kind in self.inputs.items()
        }

    def with_input_schema(self, schema: Mapping[str, InputColumn]) -> Self:
        return self.model_copy(update={"format_version": 2, "input_schema": dict(schema)})

    @property
    def constants(self) -> dict[str, list[Constant]]:
        """By column, what the segments, outages, cut-offs and rules compare it with."""
        conditions = [*self.policy.conditions, *filter(None, (s.down_when for s in self.sources))]
        found: dict[str, list[Constant]] = {}
        if isinstance(self.segments, SegmentConditions):
            conditions += self.segments.conditions
        elif isinstance(self.segments, Clusters):
            found = {axis.column: [axis.low, axis.mean, axis.high] for axis in self.segments.axes}
        for name, constants in constants_of(conditions).items():
            found[name] = [*found.get(name, ()), *constants]
        return found

    @property
    def categories(self) -> dict[str, list[str]]:
        """By column, the text that any bin or condition names."""
        constants = self.constants
        named = {
            name: [each for each in constants.get(name, ()) if isinstance(each, str)]
            for name in self.inputs
        }
        for each in (each for part in self._holders for each in part.characteristics):
            named[each.name] += each.categories
        return {name: list(dict.fromkeys(values)) for name, values in named.items()}

    def compared_with(self, kind: type) -> list[str]:
        """The columns that a condition compares with numbers, with text, or with true or false."""
        named = self.constants.items()
        return [name for name, values in named if any(isinstance(each, kind) for each in values)]

    @property
    def no_data(self) -> Predicate:
        """True of an applicant who has a value for no characteristic."""
        return joined("and", [IsNull(column=name) for name in self._served])

    @property
    def _served(self) -> list[str]:
        """The characteristics, but for those of a source that is known to be down."""
        down = {name for s in self.sources if s.state == "down" for name in s.columns}
        return [name for name in self.names if name not in down] or self.names

    @property
    def score_range(self) -> tuple[int, int]:
        """The lowest and the highest score that any part can give."""
        points = [
            [[bin_.points for bin_ in each.bins] for each in part.characteristics]
            for part in self.parts.values()
        ]
        return min(sum(map(min, p)) for p in points), max(sum(map(max, p)) for p in points)

    def given(self, down: Collection[str] = (), up: Collection[str] = ()) -> Self:
        """For a table in which these sources are known to be down, or to be up."""
        states = dict.fromkeys(up, "up") | dict.fromkeys(down, "down")
        known = [source.name for source in self.sources]
        for name in states.keys() - known:
            raise InputError(f"The card has no source called '{name}'.{suggestion(name, known)}")
        sources = (
            s.model_copy(update={"state": states.get(s.name, s.state)}) for s in self.sources
        )
        rules = tuple(rule for rule in self.policy.rules if not set(rule.sources) & set(down))
        policy = self.policy.model_copy(update={"rules": rules})
        return self.model_copy(update={"sources": tuple(sources), "policy": policy})

    def points_table(self) -> pl.DataFrame:
        """One row for each bin. In a set of cards, the first column says whose it is."""
        tables = (
            each.table().insert_column(0, pl.lit(title).alias("card")) if title else each.table()
            for title, part in self.parts.items()
            for each in part.characteristics
        )
        return pl.concat(tables, how="diagonal")

    def read(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A user's table, with the `inputs` as the bins and conditions expect them."""
        held, columns = self.categories, self.input_columns
        present = [frame.get_column(name) for name in columns if name in frame]
        return frame.with_columns(
            map_in_threads(lambda c: columns[c.name].read(c, held[c.name]), present, frame.height)
        )

    def assign(self, frame: pl.DataFrame) -> dict[str, Codes]:
        """Each row's bin, by characteristic, in a single card."""
        if self.variants:
            raise TypeError("A set of cards has bins part by part. Use place() or parts.")
        assigned = map_in_threads(
            lambda c: c.assign(column_of(frame, c.name)), self.characteristics, frame.height
        )
        return dict(zip(self.names, assigned, strict=True))

    def route(self, frame: pl.DataFrame) -> NDArray[np.intp]:
        """Each row's position in `parts`. An outage goes before a segment, which it may hide."""
        position = {(v.segment, frozenset(v.down)): n for n, v in enumerate(self.variants, 1)}
        route = np.zeros(frame.height, np.intp)
        if self.segments:
            own = [position.get((name, frozenset()), 0) for name in self.segments.names]
            route = np.array(own)[self.segments.assign(frame)]
        outage = sum(
            (s.is_down(frame) << n for n, s in enumerate(self.sources)), np.zeros_like(route)
        )
        for pattern in np.unique(outage[outage > 0]):
            down = [source.name for n, source in enumerate(self.sources) if pattern >> n & 1]
            if (None, frozenset(down)) in position:
                route[outage == pattern] = position[None, frozenset(down)]
            # An applicant with no value at all is referred, and need not stop the others.
            elif not matches(self.no_data, frame.filter(outage == pattern)).all():
                raise InputError(f"Without {' and '.join(down)}, nothing is left to score on.")
        return route

    def place(self, frame: pl.DataFrame) -> list[BinnedRows]:
        """For each part, its rows and their bins."""
        if not self.variants:
            # The frame has been read already, which `Scorecard.assign` would do again.
            return [BinnedRows("", self, slice(None), Card.assign(self, frame))]
        route, placed = self.route(frame), []
        for position, (title, part) in enumerate(self.parts.items()):
            rows = np.flatnonzero(route == position)
            own = pl.DataFrame([column_of(frame, name) for name in part.names])[rows]
            placed.append(BinnedRows(title, part, rows, part.assign(own)))
        return placed

    def score(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`score` and `pd` for each row, in order, with what the policy adds."""
        return self.apply_policy(self.scores(frame), frame)

    def apply_policy(self, scored: pl.DataFrame, frame: pl.DataFrame) -> pl.DataFrame:
        """`scored`, plus what the policy gives. `frame` has the same rows, and the `inputs`."""
        no_data = self.without_data(frame) if self.policy.decides else None
        return self.policy.apply(scored, frame, no_data)

    def without_data(self, frame: pl.DataFrame) -> pl.Series:
        """For each row, whether `no_data` is true of it."""
        return has_no_data(column_of(frame, name) for name in self._served)

    def scores(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`score` and `pd` alone, from the `columns`."""
        return scores_of(self.place(frame))

    def score_assigned(self, assigned: Mapping[str, Codes]) -> pl.DataFrame:
        """`score` and `pd` from the result of `assign`, for callers who also need the bins."""
        scores = np.zeros(len(assigned[self.names[0]]), dtype=np.int64)
        for c in self.characteristics:
            points = np.array([bin_.points for bin_ in c.bins])
            for block in row_blocks(len(scores)):
                scores[block] += points.take(assigned[c.name][block])
        return pl.DataFrame({"score": scores, "pd": self.scaling.pd(scores)})

    def otherwise_counts(self, assigned: Mapping[str, Codes]) -> dict[str, int]:
        """Rows that fell in "otherwise", for each characteristic that had any."""
        counts = {
            c.name: int(np.count_nonzero(assigned[c.name] == c.conditions.index(Otherwise())))
            for c in self.characteristics
            if c.kind == "category"
        }
        return {name: count for name, count in counts.items() if count}

    def new_gap_counts(self, assigned: Mapping[str, Codes]) -> dict[str, int]:
        """Rows with no value, for each characteristic that had one in every development row."""
        gaps = {c.name: (c, c.conditions.index(Missing())) for c in self.characteristics}
        counts = {
            name: int(np.count_nonzero(assigned[name] == position))
            for name, (c, position) in gaps.items()
            if not c.bins[position].rows
        }
        return {name: count for name, count in counts.items() if count}

    def _repr_html_(self) -> str:
        return table_html(self.points_table())


def titled(name: str, title: str) -> str:
    return f"{name} [{title}]" if title else name


def scores_of(placed: Sequence[BinnedRows]) -> pl.DataFrame:
    return in_row_order(placed, [each.card.score_assigned(each.assigned) for each in placed])


def in_row_order(placed: Sequence[BinnedRows], frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One frame from one for each part. A column that a part lacks is null in its rows."""
    if len(placed) == 1:
        return frames[0]
    rows = np.concatenate([each.rows for each in placed])
    order = np.empty_like(rows)
    order[rows] = np.arange(len(rows))
    return pl.concat(frames, how="diagonal")[order]


def bins_of(placed: Sequence[BinnedRows]) -> pl.DataFrame:
    """Each row's bin under the names of `Card.titled`; null where another part scored it."""
    frames = [
        pl.DataFrame({titled(name, each.title): codes for name, codes in each.assigned.items()})
        for each in placed
    ]
    return in_row_order(placed, frames)
