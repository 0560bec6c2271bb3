"""What a run found of its segments, sources and rules."""

from pydantic import ConfigDict, computed_field

from scorewright.core.evaluation.ranking import Interval
from scorewright.core.evaluation.samples import SampleName
from scorewright.core.segments.alignment import OddsLine
from scorewright.core.segments.mining import RuleHits
from scorewright.core.value import Value


class SegmentationGain(Value):
    """The set of cards against one card, on the same rows. The interval is at 95%."""

    gini: float | None
    one_card_gini: float | None
    gain_interval: Interval | None


class SegmentProfile(Value):
    """Counts are development's. `why_pooled` is null for a segment with a card of its own."""

    name: str
    rows: int
    bads: int
    share: float
    bad_rate: float | None
    why_pooled: str | None
    line: OddsLine | None
    held_out: SegmentationGain | None


class SegmentComparison(Value):
    model_config = ConfigDict(extra="ignore")

    profiles: tuple[SegmentProfile, ...]
    standings: dict[SampleName, SegmentationGain]
    reversals: tuple[str, ...] = ()

    @property
    def judged_on(self) -> SampleName:
        return "oot" if "oot" in self.standings else "validation"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def earns_its_keep(self) -> bool:
        """Whether the gain is beyond sampling error, on the latest held-out sample."""
        standing = self.standings.get(self.judged_on)
        return bool(standing and standing.gain_interval and standing.gain_interval[0] > 0)


class FallbackPerformance(Value):
    """How one card would serve every held-out case."""

    title: str
    gini: float | None
    mean_pd: float
    bad_rate: float
    hosmer_lemeshow_p: float | None


class RuleResult(Value):
    """`name` is null for a mined rule. `condition` is SQL, ready to adopt.

    `applicant_share` is of all held-out applicants; the hits are among labelled cases alone.
    """

    name: str | None
    condition: str
    applicant_share: float | None
    development: RuleHits
    held_out: RuleHits
    confirmed: bool
