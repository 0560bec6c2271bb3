"""Development, validation and out-of-time samples, with no customer in two."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from scorewright.core.errors import InputError
from scorewright.core.evaluation.samples import SAMPLE_NAMES
from scorewright.core.portfolio.cohorts import out_of_time_start
from scorewright.core.value import Value
from scorewright.report.blocks import Block, Section
from scorewright.report.development.sample import sample_section, waterfall
from scorewright.runtime.step import step
from scorewright.settings.sample import Kind, Split
from scorewright.sql.database import Database
from scorewright.sql.text import query
from scorewright.storage.table import Table
from scorewright.tasks.sample.labels import cohorts_of

ENOUGH_BADS = 1500
MANY_INDETERMINATES = 0.15
# These kinds meet the same customers month after month, so time alone cannot part them.
_REPEATED: tuple[Kind, ...] = ("behaviour", "collection", "churn")
# Cases lost for these reasons are likelier than others to be bad.
_DOUBTFUL = ("bad without a date", "ended past due", "gap in history")
DOUBTFUL_PER_BAD = 0.05


class SampleReport(Value):
    exclusions: dict[str, int]
    warnings: tuple[str, ...]
    section: Section


@step("Split the sample")
def split_sample(out: Path, labelled: Table, kind: Kind, split: Split) -> Table:
    """Keep the latest months out of time, and deal the other customers by their outcome."""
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
    out: Path, sample: Table, own_exclusions: Sequence[str], opening: Sequence[Block]
) -> SampleReport:
    """The waterfall from the input to the three samples."""
    with Database(sample=sample) as db:
        exclusions = _exclusions(db, own_exclusions)
        sizes = db.frame(query("sample/sample_sizes"))
    bads, kept = int(sizes["bads"].sum()), int(sizes["rows"].sum())
    indeterminate = exclusions.get("indeterminate", 0)
    warnings = []
    if bads < ENOUGH_BADS:
        warnings.append(f"The sample holds {bads:,} bads; under {ENOUGH_BADS:,} a card is noisy.")
    if indeterminate > MANY_INDETERMINATES * (kept + indeterminate):
        share = indeterminate / (kept + indeterminate)
        warnings.append(f"{share:.0%} of outcomes are indeterminate, which flatters the Gini.")
    warnings += [
        f"{exclusions[reason]:,} cases have no label ({reason}), beside {bads:,} bads. If many of "
        "them are bad, the PDs are too low."
        for reason in _DOUBTFUL
        if exclusions.get(reason, 0) > DOUBTFUL_PER_BAD * bads
    ]
    return SampleReport(
        exclusions=exclusions,
        warnings=tuple(warnings),
        section=sample_section(opening, sample.rows, exclusions, sizes),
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
