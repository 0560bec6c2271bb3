import numpy as np
import pytest

from scorewright.core.errors import InputError
from scorewright.core.values.weights import (
    checked_labels,
    checked_weights,
    effective_size,
    weighted_quantile,
)


@pytest.mark.parametrize("weights", [[1, -1], [1, None], [1, np.inf], [0, 0], [1], ["a", "b"]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError):
        checked_weights(weights, 2)


@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 0.5, 1], [[0, 1], [1, 0]], ["good", "bad"]])
def test_bad_labels_are_refused(labels):
    with pytest.raises(InputError):
        checked_labels(labels)


def test_a_column_of_labels_is_flattened_and_nulls_stay_unlabelled():
    np.testing.assert_equal(checked_labels([[0], [1], [None]]), [0, 1, np.nan])


def test_effective_size():
    assert effective_size(np.array([1.0, 1, 4])) == 2


def test_weighted_quantiles_equal_those_of_repeated_rows():
    rng = np.random.default_rng(0)
    values, counts, shares = rng.random(40), rng.integers(4, size=40), np.linspace(0, 1, 9)
    expected = np.quantile(np.repeat(values, counts), shares, method="inverted_cdf")
    np.testing.assert_equal(weighted_quantile(values, shares, counts * 0.1), expected)
