import numpy as np
import pytest

from scorewright.core.card.scaling import Scaling
from scorewright.core.evaluation.tally import Tally
from scorewright.core.monitoring.odds import odds_line


def test_a_very_steep_line_far_from_the_cutoff_is_fitted_to_the_end():
    # The odds are 1/100, 1 and 100, a point apart. An empty band lies beyond them.
    tally = Tally.of_bands([101, 2, 101, 0], [100, 1, 1, 0], [599, 600, 601, 602])
    line = odds_line(tally, Scaling(points=600, odds=50, pdo=20), at=500)
    assert (line.slope, line.intercept) == pytest.approx((np.log(100), -600 * np.log(100)))
