"""What reject inference was run on and what it found, in totals."""

from enum import StrEnum

from scorewright.core.rejects.comparison import MethodComparison
from scorewright.core.rejects.options import InferenceOptions
from scorewright.core.rejects.sources import RuleCombination
from scorewright.core.value import Value


class ApplicantGroup(StrEnum):
    ACCEPTS = "Accepts"
    NOT_TAKEN_UP = "Approved, not taken up"
    UNLABELLED = "Approved, with no label"
    REJECTS = "Rejects"
    TESTED = "Rejects covered by test lending"
    OUTSIDE = "Rejects outside the samples"
    POLICY = "Policy and fraud declines"


class GroupTotals(Value):
    """`mean_pd` is by the card without inference. Only the accepts have a bad rate."""

    group: ApplicantGroup
    rows: int
    mean_pd: float | None
    bad_rate: float | None


class PriorSources(Value):
    """How many held-out rejects have each kind of prior PD. The first that a reject has is used."""

    other_product: int
    prior_column: int
    by_uplift: int
    uplift_on_old_score: bool  # or else on the accepts' bad rate


class InferenceResults(Value):
    method: str  # the one that the card uses
    options: InferenceOptions
    comparison: MethodComparison
    groups: tuple[GroupTotals, ...]
    priors: PriorSources | None
    lacking: tuple[str, ...]  # characteristics of the accepts' card that the rejects lack
    test_loans: int
    other_product: int
    combinations: tuple[RuleCombination, ...]
    rule_variables: tuple[str, ...]


class SkippedInference(Value):
    """No method could be compared: the rejects are `lacking` the features, or there are none."""

    lacking: tuple[str, ...] = ()
    requested: bool = False  # whether the project sets [rejects]


RejectResults = InferenceResults | SkippedInference
