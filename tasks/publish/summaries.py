"""What each flow found, in short."""

from pydantic import ConfigDict, Field

from scorewright.core.evaluation.ranking import Ranking
from scorewright.core.evaluation.samples import SampleName
from scorewright.core.strategy.cutoffs import CutoffResult
from scorewright.core.strategy.fairness import Fairness
from scorewright.core.strategy.policy import Grade
from scorewright.core.value import Value
from scorewright.core.values.months import Month
from scorewright.report.blocks import Section
from scorewright.settings.gates import GateResult
from scorewright.settings.sample import Kind
from scorewright.storage.runs import RunSummary
from scorewright.tasks.sample.labels import BadDefinition


class DevelopmentSummary(RunSummary):
    """A stage that ran adds keys of its own, such as `rejects`."""

    model_config = ConfigDict(extra="allow")

    kind: Kind
    window_months: int | None
    label: BadDefinition
    data_end: Month | None
    exclusions: dict[str, int]
    withheld: dict[str, str]
    method: str
    characteristics: tuple[str, ...]
    metrics: dict[SampleName, Ranking]
    gini_with_indeterminates: dict[SampleName, float | None]
    gates: tuple[GateResult, ...]
    gates_passed: bool
    grades: tuple[Grade, ...] = ()
    cutoffs: tuple[CutoffResult, ...] = ()
    fairness: dict[str, Fairness | None] = Field(default_factory=dict)
    parent: str | None = None


class ModelReport(Value):
    """The part of a card's report that no grade or cut-off changes, kept as `report.json`."""

    warnings: tuple[str, ...]
    card: tuple[Section, ...]
    evidence: tuple[Section, ...]
    appendices: tuple[Section, ...]


class PortfolioSummary(RunSummary):
    accounts: int
    data_end: Month
    window_months: int | None
    bad_dpd: int | None
