"""The scorecard: characteristics, their bins' whole points, and the scale."""

from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from scorewright.core.binning.woe import information_value, weight_of_evidence
from scorewright.core.bins import Codes, assign, check_conditions
from scorewright.core.columns import Kind, column_of
from scorewright.core.conditions import Condition, Otherwise
from scorewright.core.options import Overrides
from scorewright.core.reasons import Reasons
from scorewright.core.scaling import Scaling
from scorewright.core.strategy.policy import Policy
from scorewright.core.threads import map_in_threads, row_blocks
from scorewright.core.value import Value


class Bin(Value):
    """`rows`, and the weighted `goods` and `bads`, are those observed in development.

    Reject inference adds the inferred weights, and `woe` is as fitted on both.
    """

    condition: Condition
    points: int
    woe: float
    rows: NonNegativeInt
    goods: NonNegativeFloat
    bads: NonNegativeFloat
    inferred_goods: NonNegativeFloat = 0
    inferred_bads: NonNegativeFloat = 0

    @property
    def label(self) -> str:
        return self.condition.label

    @property
    def weight(self) -> float:
        return self.goods + self.bads

    @property
    def bad_rate(self) -> float | None:
        return self.bads / self.weight if self.weight else None


class Characteristic(Value):
    """One column's bins. A number's ranges come first, in rising order."""

    name: str
    kind: Kind
    bins: tuple[Bin, ...]
    description: str = ""
    overrides: Overrides | None = None

    @model_validator(mode="after")
    def _covers_every_value_once(self) -> Self:
        check_conditions(self.kind, self.conditions)
        return self

    @property
    def conditions(self) -> list[Condition]:
        return [bin_.condition for bin_ in self.bins]

    @property
    def has_inferred(self) -> bool:
        return any(b.inferred_goods or b.inferred_bads for b in self.bins)

    @property
    def iv(self) -> float:
        """Information value: the sum of (share of goods - share of bads) x WOE, as observed."""
        goods, bads, woe = np.array([(b.goods, b.bads, b.woe) for b in self.bins]).T
        if not (goods.any() and bads.any()):
            return 0.0
        if self.has_inferred:
            scale = sum(b.rows for b in self.bins) / (goods + bads).sum()  # To mean weights.
            goods, bads = goods * scale, bads * scale
            woe = weight_of_evidence(goods, bads, goods.sum(), bads.sum())
        return information_value(goods, bads, woe)

    def assign(self, column: pl.Series) -> Codes:
        """For each value, the position of its bin in `bins`."""
        return assign(self.kind, self.conditions, column)

    def table(self) -> pl.DataFrame:
        """One row for each bin."""
        total = sum(b.weight for b in self.bins) or 1.0
        rows = [
            (
                self.name,
                b.label,
                b.points,
                b.woe,
                b.rows,
                b.weight / total,
                b.goods,
                b.bads,
                b.bad_rate,
            )
            for b in self.bins
        ]
        schema = {"characteristic": str, "bin": str, "points": int, "woe": float, "rows": int}
        schema |= dict.fromkeys(("share", "goods", "bads", "bad_rate"), float)
        table = pl.DataFrame(rows, schema=schema, orient="row")
        added = ("inferred_goods", "inferred_bads") if self.has_inferred else ()
        return table.with_columns(
            pl.Series(name, [getattr(b, name) for b in self.bins], pl.Float64) for name in added
        )

    def _repr_html_(self) -> str:
        return table_html(self.table())


class Card(Value):
    """A score is the sum of one bin's points from each characteristic; the PD follows from it."""

    format_version: Literal[1] = 1
    scaling: Scaling
    characteristics: tuple[Characteristic, ...] = Field(min_length=1)
    policy: Policy = Field(default_factory=Policy)
    reasons: Reasons | None = None

    @model_validator(mode="after")
    def _reasons_fit(self) -> Self:
        if self.reasons and set(self.reasons.reference) != set(self.names):
            raise ValueError("the reasons' reference points must name exactly the characteristics")
        return self

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len(set(self.names)) < len(self.names):
            raise ValueError("two characteristics have the same name")
        return self

    @property
    def names(self) -> list[str]:
        return [characteristic.name for characteristic in self.characteristics]

    @property
    def inputs(self) -> dict[str, Kind | None]:
        """Every column that `score` reads: the characteristics, then what the cut-offs add."""
        kinds: dict[str, Kind | None] = {c.name: c.kind for c in self.characteristics}
        return kinds | {name: k for name, k in self.policy.columns.items() if name not in kinds}

    def points_table(self) -> pl.DataFrame:
        return pl.concat((each.table() for each in self.characteristics), how="diagonal")

    def assign(self, frame: pl.DataFrame) -> dict[str, Codes]:
        """Each row's bin, by characteristic."""
        assigned = map_in_threads(
            lambda c: c.assign(column_of(frame, c.name)), self.characteristics, frame.height
        )
        return dict(zip(self.names, assigned, strict=True))

    def score(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`score` and `pd` for each row, in order, with what the policy adds."""
        return self.policy.apply(self.score_assigned(self.assign(frame)), frame)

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

    def _repr_html_(self) -> str:
        return table_html(self.points_table())


def table_html(table: pl.DataFrame) -> str:
    """A whole table, for a notebook."""
    with pl.Config(
        tbl_rows=-1,
        fmt_str_lengths=200,
        float_precision=3,
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        return table._repr_html_()
