"""How the input became the three samples."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import polars as pl

from scorewright.report.blocks import Block, Section, paragraph, section, table
from scorewright.settings.sample import Kind, Snapshots

_FIRST = "after the as-of month"
# In the order in which they apply, after the project's own exclusions.
_MEANINGS = {
    "rejected": "Declined, so no outcome was seen",
    "not booked": "Never became an account",
    "truncated": "Booked before the performance table starts",
    "never eligible": "An account that gave no snapshot",
    "immature": "Its window has not ended, whether or not it is already bad",
    "event before observation": "Its event came before its observation point",
    "no outcome": "Its outcome is listed as neither good nor bad",
    "bad without a date": "Bad, but it is not known whether within the window",
    "ended past due": "Its rows stop while past due, with no closure or write-off",
    "gap in history": "A month of its window is unknown, and the others do not make it bad",
    "indeterminate": "Past the good limit but short of bad",
    "before the recent months": "Older than the months that the card was fitted again on",
    "customer in an earlier sample": "Out of time, but its customer is in another sample",
    "customer kept for out of time": "An earlier case of a customer in the out-of-time sample",
    "undersampled": "A development good that the kept goods' weights stand in for",
}
_SAMPLES = {"development": "Development", "validation": "Validation", "oot": "Out of time"}


def waterfall(counts: Mapping[str, int], own: Sequence[str]) -> dict[str, int]:
    """The counts in the order of the rules. The project's own appear even if they hit nothing."""
    order = dict.fromkeys((_FIRST, *own, *_MEANINGS, *sorted(counts)))
    return {reason: counts.get(reason, 0) for reason in order if reason in counts or reason in own}


def sample_section(
    opening: Sequence[Block], rows: int, exclusions: Mapping[str, int], sizes: pl.DataFrame
) -> Section:
    left = list(accumulate(exclusions.values(), lambda held, lost: held - lost, initial=rows))
    meanings = {_FIRST: "Dated after the month that the run was made as of", **_MEANINGS}
    steps = [
        (reason, meanings.get(reason, "An exclusion of the project file"), lost, lost / rows, held)
        for (reason, lost), held in zip(exclusions.items(), left[1:], strict=True)
    ]
    falls = pl.DataFrame(
        [
            ("All cases", "", None, None, rows),
            *steps,
            ("In the samples", "", rows - left[-1], 1 - left[-1] / rows, left[-1]),
        ],
        schema=["Step", "Meaning", "Left out", "Share", "Remaining"],
        orient="row",
    )
    samples = sizes.select(
        pl.col("split").replace(_SAMPLES).alias("Sample"),
        pl.col("first_month").alias("From"),
        pl.col("last_month").alias("To"),
        pl.col("rows").alias("Rows"),
        pl.col("customers").alias("Customers"),
        pl.col("bads").alias("Bads"),
        pl.col("bad_rate").alias("Bad rate"),
    )
    if samples["From"].is_null().all():
        samples = samples.drop("From", "To")
    return section(
        "Sample",
        *opening,
        table(falls, {"Share": ".1%"}, title="Waterfall", total=True),
        paragraph(
            "A case is counted under the first reason that applies. No customer is in two "
            "samples, and the card is learned on the development sample alone."
        ),
        table(samples, {"Bad rate": ".2%"}, title="The samples"),
    )


def snapshot_blocks(kind: Kind, snapshots: Snapshots, counts: pl.DataFrame) -> tuple[Block, ...]:
    if kind == "collection":
        who = f"each month in which an account enters bucket M{snapshots.bucket} from a better one"
    else:
        when = "every month" if snapshots.every == 1 else f"every {snapshots.every} months"
        who = (
            f"taken {when} of each open account at MOB {snapshots.min_mob} or later that is at "
            f"most {snapshots.max_dpd} days past due"
        )
    fates = counts.select(
        pl.col("reason").fill_null("taken as a snapshot").alias("Fate"),
        pl.col("account_months").alias("Account-months"),
    )
    return (
        paragraph(
            f"A case is a month-end snapshot, {who}. Its features end with that month, and its "
            "outcome starts with the next."
        ),
        table(fates, title="From account-months to snapshots"),
    )
