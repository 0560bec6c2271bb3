from datetime import date

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from scorewright.core.storable import Array, Frame
from scorewright.core.value import Value


class Results(Value):
    array: Array
    frame: Frame


def test_arrays_and_frames_come_back_from_json_as_they_were():
    frame = pl.DataFrame(
        {
            "rate": [0.1 * 3, float("nan"), -np.inf, None],
            "rows": pl.Series([1, 2, 3, None], dtype=pl.UInt32),
            "^name$": ["nan", "", "x", None],
            "month": [date(2024, 1, 1), None, None, None],
            "bucket": pl.Series(["b", "a", None, "a"], dtype=pl.Enum(["b", "a"])),
            "flag": [True, False, None, True],
            "empty": [None] * 4,
        }
    )
    for array in (np.array([[1 / 3, np.nan], [np.inf, 0]]), np.arange(3), np.array([True])):
        back = Results.model_validate_json(Results(array=array, frame=frame).model_dump_json())
        np.testing.assert_array_equal(back.array, array, strict=True)
        assert_frame_equal(back.frame, frame, check_exact=True)
