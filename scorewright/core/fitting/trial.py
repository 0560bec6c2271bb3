"""How `auto` chooses: both methods are cross-validated inside development, binning and all."""

import numpy as np
from numpy.typing import NDArray

from scorewright.core.binning.sample import Sample
from scorewright.core.evaluation.ranking import auc
from scorewright.core.evaluation.tally import Tally
from scorewright.core.fitting.model import Model, fit_joint, fit_woe
from scorewright.core.fitting.results import MethodTrial, Verdicts
from scorewright.core.fitting.shortlist import NoCardError, shortlist
from scorewright.core.options import CardOptions

FOLDS = 5
# Goods, and bads, that the trial takes at most. The Gini does not depend on their ratio.
MOST_OF_A_CLASS = 20_000


def try_methods(
    sample: Sample, groups: NDArray[np.int64], unstable: Verdicts, options: CardOptions
) -> MethodTrial | None:
    """None if some fold cannot be fitted or judged. The sample's rows must be shuffled."""
    bad = sample.labels >= 0.5
    place_in_class = np.where(bad, np.cumsum(bad), np.cumsum(~bad))
    taken = np.flatnonzero(place_in_class <= MOST_OF_A_CLASS)
    sample, groups = sample.take(taken), groups[taken]
    # A group goes where its first row would have gone, so single rows stay stratified.
    _, first_row, group = np.unique(groups, return_index=True, return_inverse=True)
    alone = place_in_class[taken] % FOLDS
    folds = np.where(groups > 0, alone[first_row][group], alone)
    ginis = []
    for fold in range(FOLDS):
        train, test = sample.take(folds != fold), sample.take(folds == fold)
        if not all(part.goods.any() and part.bads.any() for part in (train, test)):
            return None
        try:
            short = shortlist(train, unstable, options)
        except NoCardError:
            return None
        ginis.append([_gini(fit(short, options.selection), test) for fit in (fit_woe, fit_joint)])
    woe, joint = np.transpose(ginis)
    return MethodTrial(
        rows=len(taken),
        folds=FOLDS,
        woe_gini=woe.mean(),
        joint_gini=joint.mean(),
        standard_error=(joint - woe).std(ddof=1) / np.sqrt(FOLDS),
    )


def _gini(model: Model, test: Sample) -> float:
    """Each row counts once as a good and once as a bad, so that its label may be a share."""
    scores, labels = np.tile(-model.logits(test), 2), np.repeat([0, 1], test.table.rows)
    area = auc(Tally.of_rows(scores, labels, np.r_[test.goods, test.bads]))
    return 0.0 if area is None else 2 * area - 1
