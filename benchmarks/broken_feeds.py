"""Both errors of the check that `score` makes on a file, by the size of the batch.

python benchmarks/broken_feeds.py [FOLDER] [--draws N] [--detail]

FOLDER holds the public sets. Each card is fitted on half of a set, and batches are drawn from the
other half without replacement. Lending Club's halves are its earlier and its later loans.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from card_data import PUBLIC, public, synthetic
from harness import print_table

from scorewright import Scorecard, ScorecardClassifier
from scorewright.core.monitoring.feed_health import batch_alerts
from scorewright.core.monitoring.thinning import RowSample

SIZES = 50, 100, 500, 5_000
FACTORS = {"x100": 100, "/100": 0.01, "x1000": 1000, "x12": 12, "/12": 1 / 12, "negated": -1}
# A fault that changes the points of fewer rows than this is not counted.
LEAST_HARM = 0.05


def data_sets(folder: Path | None) -> Iterator[tuple[str, Scorecard, pl.DataFrame]]:
    sets = {f"synthetic {n}": synthetic(40_000, 15, shared=0.4 * n, seed=n) for n in range(2)}
    sets |= {name: public(folder, name) for name in PUBLIC if folder}
    for name, (table, bad) in sets.items():
        order = np.random.default_rng(0).permutation(len(bad))
        if name == "lending_club":
            months = pl.read_csv(folder / PUBLIC[name][0], columns=["issue_d"])["issue_d"]
            order = order[np.argsort(months.to_numpy()[order], kind="stable")]
        first, second = np.array_split(order, 2)
        card = ScorecardClassifier(method="woe").fit(table[first], bad[first]).card_
        yield name, card, table[second]


def subsets(card: Scorecard, table: pl.DataFrame) -> Iterator[tuple[str, str, pl.DataFrame]]:
    score = card.score(table)["score"]
    yield "Anyone", "", table
    for low, high in ((0, 0.1), (0, 0.3), (0.3, 1), (0.9, 1)):
        band = score.is_between(score.quantile(low), score.quantile(high))
        yield "Declines, approvals, outer deciles", f"{low}-{high}", table.filter(band)
    for column in table:
        if column.dtype == pl.String:
            for value in column.drop_nulls().value_counts(sort=True).to_series().head(4):
                yield "One category", f"{column.name}={value}", table.filter(column == value)
        elif column.n_unique() > 20:
            for end in (column <= column.quantile(0.15), column >= column.quantile(0.85)):
                if column.filter(end).n_unique() > 1:
                    yield "Lowest or highest 15% of a number", column.name, table.filter(end)
        elif column.name in card.names:
            own = table.filter(column == column.drop_nulls().mode().min())
            yield "One value of a count or code", column.name, own
        if column.name in card.names and column.has_nulls():
            yield "Those who lack one value", column.name, table.filter(column.is_null())


def faults(card: Scorecard, table: pl.DataFrame) -> Iterator[tuple[str, str, pl.Expr]]:
    """Each kind, the characteristic, and what becomes of its column."""
    later = pl.int_range(pl.len()) >= pl.len() * 0.7
    for each in card.characteristics:
        name, column = each.name, pl.col(each.name)
        yield "Empty", name, pl.lit(None, table.schema[name])
        yield "Empty in the last 30%", name, pl.when(~later).then(column)
        if each.kind == "category":
            yield "Unseen categories", name, "code " + column.rank("dense").cast(pl.String)
            yield "Stuck at a known category", name, pl.lit(table[name].drop_nulls().mode().min())
            continue
        for value in (0, table[name].quantile(0.5), 9_999):
            yield "Stuck at 0, the median or 9999", name, pl.lit(float(value))
        yield "0 in the last 30%", name, pl.when(later).then(0).otherwise(column)
        for label, factor in FACTORS.items():
            kind = "x12 or /12" if "12" in label else "x100, /100, x1000 or negated"
            yield kind, name, column * factor


def alerts_on(card: Scorecard, batch: pl.DataFrame) -> list:
    sample = RowSample()
    sample.add(batch.select(card.names))
    return batch_alerts(card, sample)


def trials(card: Scorecard, table: pl.DataFrame, size: int, seed: int) -> Iterator[tuple]:
    """Whether the batch is honest, its kind, its subject, and what `score` does."""
    honest = [
        (kind, subject, rows.sample(size, seed=seed, shuffle=True))
        for kind, subject, rows in subsets(card, table)
        if rows.height >= size
    ]
    if not honest:
        return
    batch = honest[0][2]
    honest += [("Sorted by a characteristic", name, batch.sort(name)) for name in card.names]
    for kind, subject, rows in honest:
        refused = [a.message for a in alerts_on(card, rows) if a.calls_for == "fix"]
        yield True, kind, f"{subject} {refused[:1]}", "refused" if refused else "scored"
    before = card.score(batch)["score"]
    for kind, name, change in faults(card, table):
        broken = batch.with_columns(change.alias(name))
        if (card.score(broken)["score"] != before).mean() >= LEAST_HARM:
            calls = {a.calls_for for a in alerts_on(card, broken) if a.subject == name}
            done = "refused" if "fix" in calls else "warned" if calls else "silent"
            yield False, kind, f"{name} {change}", done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--draws", type=int, default=1)
    parser.add_argument("--detail", action="store_true", help="list each error")
    args = parser.parse_args()
    counts = defaultdict(Counter)
    for name, card, table in data_sets(args.folder):
        origin = "public" if name in PUBLIC else "synthetic"
        for size, seed in ((size, seed) for size in SIZES for seed in range(args.draws)):
            for is_honest, kind, subject, done in trials(card, table, size, seed):
                counts[is_honest, kind, origin, size][done] += 1
                if args.detail and size >= 100 and is_honest == (done == "refused"):
                    print(name, size, done, kind, subject, sep=" | ")

    def cell(*key: object) -> str:
        each = (counts[*key[:2], origin, key[2]] for origin in ("synthetic", "public"))
        return ", ".join(f"{c['refused']}/{c.total()}" if c else "-" for c in each)

    for is_honest, title in {True: "Honest batches", False: "Broken batches"}.items():
        kinds = dict.fromkeys(key[1] for key in list(counts) if key[0] == is_honest)
        rows = [[kind, *(cell(is_honest, kind, size) for size in SIZES)] for kind in kinds]
        print_table(f"{title} refused: synthetic, public", ["Rows", *map(str, SIZES)], rows)
    for size in SIZES:
        done = sum((c for k, c in counts.items() if not k[0] and k[3] == size), Counter())
        print(f"Broken batches of {size:,} rows: {dict(done)}")


if __name__ == "__main__":
    main()
