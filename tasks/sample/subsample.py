"""A bounded sample of cases for the report's side studies, the same in any order of the input."""

from collections.abc import Sequence

import polars as pl

from scorewright.storage.table import ROW, Table


def drawn(cases: pl.DataFrame, most: int, seed: int) -> pl.DataFrame:
    """At most that many cases, picked and ordered by a seeded hash of their id and month."""
    unpadded = pl.col("id").cast(pl.String).str.replace(r"^0+([0-9]+)$", "${1}")
    draw = pl.struct(unpadded, "month").hash(seed).alias("draw")
    return cases.with_columns(draw).bottom_k(most, by="draw").sort("draw", "case_no").drop("draw")


def features_of(cases: pl.DataFrame, features: Table, names: Sequence[str]) -> pl.DataFrame:
    """Those cases' rows of the features, in their order, without holding the whole table."""
    numbers = cases["case_no"].cast(pl.get_index_type())
    scan = features.scan(names).with_row_index(ROW)
    found = scan.filter(pl.col(ROW).is_in(numbers.implode())).collect(engine="streaming")
    return found.drop(ROW)[found[ROW].search_sorted(numbers)]
