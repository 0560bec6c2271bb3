"""Development, validation and out-of-time samples, with no customer in two."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from scorewright.core.errors import InputError
from scorewright.core.evaluation.samples import SAMPLE_NAMES
from scorewright.core.portfolio.cohorts import out_of_time_start
from scorewright.core.portfolio.waterfall import SampleCounts, waterfall
from scorewright.runtime.step import step
from scorewright.settings.sample import Kind, Split
from scorewright.sql.database import Database
from scorewright.sql.text import query
from scorewright.storage.table import Table
from scorewright.tasks.sample.labels import cohorts_of

# A card fitted on fewer bads is noisy.
ENOUGH_BADS = 1500
# These kinds meet the same customers month after month, so time alone cannot part them.
_REPEATED: tuple[Kind, ...] = ("behaviour", "collection", "churn")


@step("Split the sample")
def split_sample(out: Path, labelled: Table, kind: Kind, split: Split) -> Table:
    """Keep the latest months out of time, and split the rest by customer, stratified by outcome."""
    with Database(labelled=labelled) as db:
        cohorts = cohorts_of(db)
        months = [cohort.month for cohort in cohorts if cohort.labelled]
        oot_start = out_of_time_start(cohorts, split.oot_share, split.oot_months)
        if months and split.oot_months and oot_start is None:
            raise InputError(
                f"[split] oot_months = {split.oot_months} leaves no month to develop on: the "
                f"labelled cases span {len(months)} months."
            )
        by_customer = oot_start is not None and kind in _REPEATED and _repeats(labelled)
        sample = db.write(
            query("sample/split"),
            out / "sample.parquet",
            seed=str(split.seed),
            validation=split.validation,
            oot_start=oot_start,
            oot_end=max(months, default=None),
            by_customer=by_customer,
            oot_customers=split.oot_share if by_customer else 0.0,
        )
        db.attach("sample", sample)
        _require_both_classes(db)
    return sample


@step("Count the sample")
def describe_sample(
    out: Path, sample: Table, own_exclusions: Sequence[str], account_months: Mapping[str, int]
) -> SampleCounts:
    """The waterfall from the input to the three samples."""
    with Database(sample=sample) as db:
        return SampleCounts(
            rows=sample.rows,
            exclusions=_exclusions(db, own_exclusions),
            sizes=db.frame(query("sample/sample_sizes")),
            account_months=dict(account_months),
        )


def _repeats(labelled: Table) -> bool:
    customers = labelled.scan().filter(pl.col("label").is_not_null()).select("customer")
    return bool(customers.select(pl.col("customer").is_duplicated().any()).collect().item())


def _exclusions(db: Database, own: Sequence[str] = ()) -> dict[str, int]:
    counts = dict(db.frame(query("sample/waterfall")).drop_nulls().iter_rows())
    return waterfall(counts, own)


def _require_both_classes(db: Database) -> None:
    sizes = db.frame(query("sample/sample_sizes"))
    for name in sizes.filter(pl.col("bad_rate").is_null())["split"]:
        raise InputError(
            f"[applications] weight is 0 throughout the {SAMPLE_NAMES[name].lower()} sample. Leave "
            "such rows out under [exclusions]."
        )
    sizes = sizes.filter(split="development")
    lacking = [word for word in ("bad", "good") if not sizes[f"weighted_{word}_rows"].sum()]
    if not lacking:
        return
    exclusions = _exclusions(db)
    reasons = ", ".join(f"{reason} {rows:,}" for reason, rows in exclusions.items())
    left_out = f" Cases left out: {reasons}." if reasons else ""
    if sizes.is_empty() and "immature" in exclusions:
        raise InputError(
            f"No mature account has a label.{left_out} Shorten [label] window, or add later data."
        )
    raise InputError(
        f"The development sample holds no {'s and no '.join(lacking)}s among its "
        f"{sizes['rows'].sum():,} rows, so no card can be fitted.{left_out} Check [label]."
    )
