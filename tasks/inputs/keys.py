"""A key in another case, or with other leading zeros, still finds its application."""

from pathlib import Path

import polars as pl

from scorewright.core.value import Value
from scorewright.core.values.text import PADDED_DIGITS, id_keys
from scorewright.runtime.step import step
from scorewright.storage.table import Table
from scorewright.tasks.inputs.reading import Intake


class MatchedKeys(Value):
    table: Table
    keys: int


def with_matching_keys(found: Intake, key: str, applications: Table, partner: str) -> Intake:
    """`found`, with its `key` spelled as the applications' `partner` is."""
    if pl.String not in (found.table.dtypes[key], applications.dtypes[partner]):
        return found
    matched = match_keys(found.table, key, applications, partner)
    if not matched.keys:
        return found
    note = f"'{key}': matched {matched.keys:,} key(s) apart from case or leading zeros."
    return found.model_copy(update={"table": matched.table, "notes": (*found.notes, note)})


@step("Match the keys")
def match_keys(out: Path, table: Table, key: str, applications: Table, partner: str) -> MatchedKeys:
    """Nothing changes if the applications hold both 007 and 7, or A1 and a1: then it matters."""
    own, known = _spellings(table, key), _spellings(applications, partner)
    matched = own.join(known, on="text", how="anti").join(known, on="plain")
    if matched.is_empty() or known["plain"].drop_nulls().is_duplicated().any():
        return MatchedKeys(table=table, keys=0)
    text = pl.selectors.by_name(key).cast(pl.String)
    frame = table.scan().with_columns(text.replace(matched["text"], matched["text_right"]))
    if applications.dtypes[partner].is_integer():
        # The rest match no application, and a padded one would only be taken for a mistake.
        frame = frame.with_columns(text.str.replace(PADDED_DIGITS, "${1}"))
    return MatchedKeys(table=Table.write(frame, out / "keyed.parquet"), keys=matched.height)


def _spellings(table: Table, column: str) -> pl.DataFrame:
    distinct = table.scan().select(text=pl.selectors.by_name(column)).unique().cast(pl.String)
    return distinct.with_columns(plain=id_keys(pl.col("text"))).collect()
