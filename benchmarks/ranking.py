"""AUC and KS together on weighted rows, beside scikit-learn's AUC alone.

python benchmarks/ranking.py [ROWS]
"""

import sys

import numpy as np
from harness import measure, print_table, timed, verdict

TARGET = 3


def synthetic_rows(rows, whole):
    random = np.random.default_rng(0)
    bad = (random.random(rows) < 0.1).astype(np.int8)
    scores = 600 + 40 * (random.normal(size=rows) - bad)
    return scores.round().astype(np.int64) if whole else scores, bad, 0.5 + random.random(rows)


def ours(rows, whole):
    from scorewright.core.evaluation.ranking import auc, ks
    from scorewright.core.evaluation.tally import Tally

    scores, bad, weights = synthetic_rows(rows, whole)
    with timed():
        tally = Tally.of_rows(scores, bad, weights)
        area, _ = auc(tally), ks(tally)
    return area


def peer(rows, whole):
    from sklearn.metrics import roc_auc_score

    scores, bad, weights = synthetic_rows(rows, whole)
    risks = -scores
    with timed():
        return roc_auc_score(bad, risks, sample_weight=weights)


def main(rows=10_000_000):
    lines = []
    for name, whole in (("whole points", True), ("continuous", False)):
        mine, theirs = (measure(contender, rows, whole, repeats=2) for contender in (ours, peer))
        if abs(mine.value - theirs.value) > 1e-9:
            raise SystemExit(f"The AUCs differ: {mine.value} and {theirs.value}.")
        ratio, by_cpu = theirs.seconds / mine.seconds, theirs.cpu_seconds / mine.cpu_seconds
        lines.append([name, mine.seconds, theirs.seconds, ratio, by_cpu, verdict(ratio >= TARGET)])
    header = ["Scores", "Scorewright s", "scikit-learn s", "Ratio", "By CPU", f"Target {TARGET}x"]
    print_table(f"AUC and KS on {rows:,} weighted rows", header, lines)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
