"""What `score` says about its input and output, for a file and for a month alike."""

from collections.abc import Iterator, Sequence


def remarks(guarded_cells: int, warnings: Sequence[str], forced: Sequence[str]) -> Iterator[str]:
    if guarded_cells:
        yield (
            f"{guarded_cells:,} cell(s) would start a formula in a spreadsheet, and got an "
            "apostrophe in front. Parquet and Excel output keep them as they were."
        )
    yield from (f"Warning: {warning}" for warning in warnings)
    yield from (f"Passed by --force: {fault}" for fault in forced)
