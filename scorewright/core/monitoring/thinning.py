"""An even sample of a stream of rows, in their order, whose size does not grow with the stream."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

MOST_ROWS = 20_000
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def kept_rows(first: int, stop: int) -> NDArray[np.intp]:
    """The positions from `first` that stay in a sample of `stop` rows. A longer one drops some."""
    positions = np.arange(first, stop)
    return positions[_stays(positions, stop)]


def _stays(positions: NDArray[np.intp], total: int) -> NDArray[np.bool_]:
    """Which rows stay. Multiples of the golden ratio fall evenly, and match no cycle in them."""
    return positions.astype(np.uint64) * _GOLDEN <= min(
        2**64 * MOST_ROWS // max(total, 1), 2**64 - 1
    )


class RowSample:
    """A sample of at most about MOST_ROWS, the same however the stream is cut into frames."""

    def __init__(self) -> None:
        self.total = 0
        self.rows = pl.DataFrame()
        self.positions = np.arange(0)

    def add(self, frame: pl.DataFrame) -> None:
        first, self.total = self.total, self.total + frame.height
        old, new = _stays(self.positions, self.total), kept_rows(first, self.total)
        # Text keeps the buffers of its whole frame alive, until it is written out anew.
        taken = pl.DataFrame.deserialize(frame[new - first].serialize())
        self.rows = (
            pl.concat([self.rows.filter(old), taken], how="vertical_relaxed") if first else taken
        )
        self.positions = np.concatenate([self.positions[old], new])
