import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from scorewright.core.evaluation.tally import Tally
from scorewright.core.evaluation.threshold import Confusion, average_precision, capture_rate, lift
from support.judged import E_LABELS, E_PDS, T_BANDS


def ratios(cells):
    return cells.accuracy, cells.precision, cells.recall, cells.f1, cells.false_positive_rate


def test_confusion_by_hand():
    tally = Tally.of_bands([17958 + 4085, 255146 + 18430], [4085, 18430])
    expected = 0.876909, 0.185320, 0.181435, 0.183357, 0.065755
    assert ratios(Confusion.at(tally, 1)) == pytest.approx(expected, abs=1e-6)
    assert ratios(Confusion.at(Tally.of_rows([1, 0, 1, 0], [0, 1, 1, 0]), 1)) == (0.5,) * 5


def test_a_score_on_the_cutoff_is_approved():
    everyone = Confusion.at(Tally.of_bands([22043, 273576], [4085, 18430]), 0)
    assert everyone.accuracy == pytest.approx(0.923838, abs=1e-6)
    assert everyone.precision is None


def test_average_precision():
    assert average_precision(Tally.of_rows(-E_PDS, E_LABELS)) == pytest.approx(0.833333, abs=1e-6)
    assert average_precision(Tally.of_bands([0, 4, 0, 4], [0, 3, 0, 1])) == pytest.approx(0.6875)
    random = np.random.default_rng(0)
    scores, weights = random.integers(0, 30, 500), random.random(500)
    bad = random.random(500) * 60 > scores + 25
    assert average_precision(Tally.of_rows(scores, bad, weights)) == pytest.approx(
        average_precision_score(bad, -scores, sample_weight=weights)
    )


def test_capture_and_lift_share_out_a_tied_group():
    assert (capture_rate(T_BANDS, 0.25), lift(T_BANDS, 0.25)) == pytest.approx((0.5, 2))
    assert (capture_rate(T_BANDS, 0.10), lift(T_BANDS, 0.10)) == pytest.approx((0.2, 2))
    assert lift(Tally.of_bands([5], [0]), 0.1) is None
