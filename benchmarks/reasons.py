"""Scoring with four adverse-action reasons, beside scoring alone.

python benchmarks/reasons.py [ROWS]
"""

import sys

import numpy as np
import polars as pl
from harness import measure, print_table, timed, verdict

TARGET = 3
FITTED_ROWS = 20_000


def synthetic_card(rows, characteristics):
    """All numbers, since these are the cheapest to score and so the hardest to keep up with."""
    from scorewright import ScorecardClassifier

    random = np.random.default_rng(0)
    frame = pl.DataFrame({f"x{n}": random.normal(size=rows) for n in range(characteristics)})
    sample = frame.head(FITTED_ROWS)
    bad = random.logistic(size=len(sample)) > 1 + 0.4 * sample.sum_horizontal().to_numpy()
    return ScorecardClassifier(method="woe").fit(sample, bad.astype(int)).card_, frame


def scoring(rows, characteristics, reasons):
    card, frame = synthetic_card(rows, characteristics)
    card.score(frame, reasons=reasons)  # One-off costs would flatter the ratio.
    with timed():
        card.score(frame, reasons=reasons)
    return len(card.names)


def main(rows=1_000_000):
    lines = []
    for offered in (5, 20):
        alone, both = (measure(scoring, rows, offered, on, repeats=3) for on in (False, True))
        ratio, by_cpu = both.seconds / alone.seconds, both.cpu_seconds / alone.cpu_seconds
        lines.append(
            [alone.value, alone.seconds, both.seconds, ratio, by_cpu, verdict(ratio <= TARGET)]
        )
    header = [
        "Characteristics",
        "Scoring s",
        "With reasons s",
        "Ratio",
        "By CPU",
        f"At most {TARGET}x",
    ]
    print_table(f"Reasons on {rows:,} rows", header, lines)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
