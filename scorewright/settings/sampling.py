"""Undersampling of the development goods: `[sampling]`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from scorewright.core.value import Value


class Sampling(Value):
    method: Literal["none", "random", "stratified", "cluster"] = "none"
    goods_per_bad: float = Field(1.0, gt=0)
    # Columns of the applications. Strata are their values within each cohort month.
    by: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _strata_are_used(self) -> Self:
        if self.by and self.method != "stratified":
            raise ValueError('by names strata, so it needs method = "stratified"')
        return self
