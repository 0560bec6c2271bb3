"""A recalibrated or refitted card, measured beside the one that it came from."""

from typing import Self

import numpy as np

from scorewright.core.card.scaling import Scaling
from scorewright.core.evaluation.calibration import brier, hosmer_lemeshow
from scorewright.core.evaluation.ranking import Interval, ranking
from scorewright.core.evaluation.samples import SampleName
from scorewright.core.evaluation.tally import Tally
from scorewright.core.storable import Array, Frame
from scorewright.core.value import Value


class CardPerformance(Value):
    """One card on one sample."""

    gini: float | None
    ks: float | None
    mean_pd: float
    brier: float | None
    hosmer_lemeshow_p: float | None

    @classmethod
    def of(cls, tally: Tally, scaling: Scaling) -> Self:
        pds, ranks = scaling.pd(tally.scores), ranking(tally)
        fit = hosmer_lemeshow(tally, pds)
        return cls(
            gini=ranks.gini,
            ks=ranks.ks,
            mean_pd=float(np.average(pds, weights=tally.totals)),
            brier=brier(tally, pds),
            hosmer_lemeshow_p=fit.p_value if fit else None,
        )


class ParentComparison(Value):
    """Both cards on one sample. The gain in Gini is null where their scores are the same."""

    bad_rate: float | None
    parent: CardPerformance
    new: CardPerformance
    gini_gain_interval: Interval | None


class ParentResults(Value):
    # The parent's scaling, and the `share`, `woe` and `points` of each of its bins.
    scaling: Scaling
    points: Frame
    # Round values across the range of the parent's recent scores.
    scores: Array
    samples: dict[SampleName, ParentComparison]
    # The share of the new development rows that the parent was fitted on too.
    overlap: float
