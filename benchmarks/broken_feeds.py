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
from scorewright.core.card.predicates import Comparison, matches
from scorewright.core.monitoring.condition_columns import with_development_shares
from scorewright.core.monitoring.feed_health import batch_alerts
from scorewright.core.monitoring.thinning import RowSample
from scorewright.core.strategy.policy import Policy, Threshold

SIZES = 50, 100, 500, 5_000
FACTORS = {"x100": 100, "/100": 0.01, "x1000": 1000, "x12": 12, "/12": 1 / 12, "negated": -1}
# A fault that changes the points or the cut-off of fewer rows than this is not counted.
LEAST_HARM = 0.05
CUTOFFS = "Cut-offs: "


def data_sets(folder: Path | None) -> Iterator[tuple[str, Scorecard, pl.DataFrame]]:
    """Each set twice: with a plain card, and with one whose cut-offs read further columns."""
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
        if table.width > len(card.names):
            yield name, with_cutoffs(card, table[first]), table[second]


def with_cutoffs(card: Scorecard, table: pl.DataFrame) -> Scorecard:
    """A cut-off for each of three columns that earn no points: its mode, or its lowest 30%."""
    cutoffs = []
    for column in table.drop(card.names).get_columns()[:3]:
        sign, value = "=", column.drop_nulls().mode().min()
        if column.dtype.is_numeric():
            sign, value = "<=", float(column.quantile(0.3))
        when = Comparison(column=column.name, operator=sign, value=value)
        cutoffs.append(Threshold(segment=column.name, when=when, approve_from=600))
    policy = Policy(cutoffs=[*cutoffs, Threshold(segment="all", approve_from=550)])
    card = card.model_copy(update={"policy": policy})
    return with_development_shares(card, table.lazy().select, np.ones(table.height))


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
        elif column.name in checked(card):
            own = table.filter(column == column.drop_nulls().mode().min())
            yield "One value of a count or code", column.name, own
        if column.name in checked(card) and column.has_nulls():
            yield "Those who lack one value", column.name, table.filter(column.is_null())


def checked(card: Scorecard) -> list[str]:
    return list(card.policy.columns or card.names)


def faults(card: Scorecard, table: pl.DataFrame) -> Iterator[tuple[str, str, pl.Expr]]:
    """Each kind, the column, and what becomes of it."""
    later = pl.int_range(pl.len()) >= pl.len() * 0.7
    for name in checked(card):
        column = pl.col(name)
        yield "Empty", name, pl.lit(None, table.schema[name])
        yield "Empty in the last 30%", name, pl.when(~later).then(column)
        if card.inputs[name] == "category":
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
    sample.add(batch.select(list(card.inputs)))
    return [alert for alert in batch_alerts(card, sample) if alert.subject in checked(card)]


def effect(card: Scorecard, batch: pl.DataFrame) -> np.ndarray:
    """Each row's score, or which of the cut-offs' conditions it meets."""
    met = [matches(when, batch).to_numpy() for when in card.policy.conditions]
    return 2 ** np.arange(len(met)) @ met if met else card.score(batch)["score"].to_numpy()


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
    honest += [("Sorted by a column", name, batch.sort(name)) for name in checked(card)]
    for kind, subject, rows in honest:
        refused = [a.message for a in alerts_on(card, rows) if a.calls_for == "fix"]
        yield True, kind, f"{subject} {refused[:1]}", "refused" if refused else "scored"
    before = effect(card, batch)
    for kind, name, change in faults(card, table):
        broken = batch.with_columns(change.alias(name))
        if (effect(card, broken) != before).mean() >= LEAST_HARM:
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
                kind = f"{CUTOFFS}{kind}" if card.policy.cutoffs else kind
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
    totals = defaultdict(Counter)
    for (is_honest, kind, _, size), done in counts.items():
        whose = "cut-offs' columns" if kind.startswith(CUTOFFS) else "characteristics"
        totals[whose, "honest" if is_honest else "broken", size] += done
    for key, done in sorted(totals.items()):
        print(*key, dict(done), sep=" | ")


if __name__ == "__main__":
    main()
