import numpy as np
import pytest

from scorewright.core.standardise import box_cox, box_cox_power, standardiser

X = np.array([1.0, 2, 3, 4, 10])


@pytest.mark.parametrize(
    ("method", "value", "expected"),
    [("min_max", 4, 0.333333), ("z", 10, 1.897367), ("robust", 10, 3.5), ("rank", 10, 0.9)],
)
def test_worked_values(method, value, expected):
    assert standardiser(method, X)(np.array([value])) == pytest.approx([expected], abs=1e-6)


def test_box_cox_worked_values():
    assert box_cox(np.array([4.0]), 0.5) == pytest.approx([2])
    assert box_cox_power(X, np.ones(5)) == pytest.approx(-0.1207, abs=1e-4)


@pytest.mark.parametrize("method", ["min_max", "z", "robust", "rank", "box_cox"])
def test_weights_nulls_and_constants(method):
    weighted = standardiser(method, [*X - 2, np.nan], [1, 3, 1, 1, 2, 1])
    assert weighted(X) == pytest.approx(standardiser(method, np.repeat(X - 2, [1, 3, 1, 1, 2]))(X))
    np.testing.assert_equal(standardiser(method, [7, 7])(np.array([7, np.nan])), [0, np.nan])
    assert np.isnan(weighted(np.array([np.nan]))).all()
