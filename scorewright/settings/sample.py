"""Which cases make the sample, and how it is divided: `[snapshots]`, `[split]`, `[sampling]`."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from scorewright.core.value import Value

Kind = Literal["application", "behaviour", "collection", "churn", "marketing", "fraud"]


class Snapshots(Value):
    """When a behaviour or collection card looks at an account, and at how much of its past."""

    every: PositiveInt = 3
    min_mob: NonNegativeInt = 6
    max_dpd: NonNegativeInt = 30
    bucket: int = Field(1, ge=1, le=6)
    columns: tuple[str, ...] | None = None
    windows: tuple[PositiveInt, ...] | None = None
    aggregations: tuple[str, ...] | None = None


class Split(Value):
    validation: float = Field(0.4, gt=0, lt=1)
    oot_months: NonNegativeInt | None = None
    oot_share: float = Field(0.2, gt=0, lt=1)
    seed: NonNegativeInt = 0


class Sampling(Value):
    """Undersampling of the development goods."""

    method: Literal["none", "random", "stratified", "cluster"] = "none"
    goods_per_bad: float = Field(1.0, gt=0)
    # Columns of the applications. Strata are their values within each cohort month.
    by: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _strata_are_used(self) -> Self:
        if self.by and self.method != "stratified":
            raise ValueError('by names strata, so it needs method = "stratified"')
        return self
