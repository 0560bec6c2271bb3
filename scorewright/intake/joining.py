"""Joining the rows of small files. Typing a batch takes much the same time however short it is."""

from collections.abc import Callable, Iterable, Iterator

import polars as pl

from scorewright.intake.part import batch_rows

# Where a user finds the row with this index, such as "loans.csv, line 12".
Place = Callable[[int], str]
Rows = tuple[pl.DataFrame, Place]
_ENOUGH_ROWS = 50_000


def joined(batches: Iterable[Rows]) -> Iterator[Rows]:
    """The same rows in the same order. Short batches of the same types become one."""
    held: list[Rows] = []
    rows = 0
    for frame, place in batches:
        most = min(batch_rows(frame.width), _ENOUGH_ROWS)
        if held and (rows + frame.height > most or frame.schema != held[0][0].schema):
            yield _as_one(held)
            held, rows = [], 0
        held.append((frame, place))
        rows += frame.height
        if 2 * rows > most:  # Long enough, so it need not wait in memory for the next.
            yield _as_one(held)
            held, rows = [], 0
    if held:
        yield _as_one(held)


def _as_one(batches: list[Rows]) -> Rows:
    # A place outlives its batch, so it must not hold on to the rows.
    places = [(frame.height, place) for frame, place in batches]

    def place_of(index: int) -> str:
        for height, place in places:
            if index < height:
                return place(index)
            index -= height
        raise IndexError(index)

    return pl.concat([frame for frame, _ in batches], rechunk=len(batches) > 1), place_of
