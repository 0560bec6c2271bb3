import pytest

from scorewright.core.card.scaling import Scaling, whole_points
from scorewright.core.fitting.options import CardOptions


def test_the_default_scale():
    scaling = CardOptions().scaling
    assert (scaling.factor, scaling.offset) == pytest.approx((28.853901, 487.122876))


def test_scores_and_probabilities_convert_both_ways():
    scaling, pds = Scaling(points=650, odds=1, pdo=50), [1 / 3, 1 / 5, 1 / 9]
    assert scaling.score(pds) == pytest.approx([700, 750, 800])
    assert scaling.pd([700, 750, 800]) == pytest.approx(pds)


def test_halves_round_away_from_zero():
    assert whole_points([0.5, 2.5, -2.5, 2.49, -0.4]).tolist() == [1, 3, -3, 2, 0]
