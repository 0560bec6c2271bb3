"""How outcomes are inferred for rejects, and how the methods are compared."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from scorewright.core.value import Value

Method = Literal["none", "hard_cutoff", "fuzzy", "reweighting", "iterative", "parcelling"]
METHODS: tuple[Method, ...] = ("hard_cutoff", "fuzzy", "reweighting", "iterative", "parcelling")
InnerShare = Annotated[float, Field(gt=0, lt=1)]

USUAL_UPLIFT = 2.0


class InferenceOptions(Value):
    method: Method = "none"
    # How many times as often a reject goes bad as an accept of equal score. Unless it is set,
    # fuzzy augmentation takes 1 and everything else USUAL_UPLIFT.
    uplift: PositiveFloat | None = None
    bands: int = Field(10, ge=2, le=100)

    # Hard cutoff and iterative reclassification.
    bad_share: InnerShare | None = None
    rest: Literal["unknown", "good"] = "unknown"
    max_rounds: int = Field(20, ge=1, le=100)

    # Reweighting.
    reweight_by: Literal["acceptance", "score"] = "acceptance"
    max_weight: float = Field(20, ge=1)

    # Parcelling.
    band_uplifts: tuple[PositiveFloat, ...] | None = None
    random_labels: bool = False

    # The evidence.
    kickout_approval: InnerShare = 0.7
    kickout_match: Literal["volume", "rate"] = "volume"
    sweep: tuple[PositiveFloat, ...] = Field((1, 1.5, 2, 3, 4), min_length=1, max_length=20)

    @model_validator(mode="after")
    def _has_an_uplift_for_each_band(self) -> Self:
        if self.band_uplifts is not None and len(self.band_uplifts) != self.bands:
            raise ValueError(f"band_uplifts needs {self.bands} values, the riskiest band first")
        return self
