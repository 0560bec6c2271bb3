"""Comparing all five methods, against one `woe` fit. The target is at most ten times.

python benchmarks/rejects_speed.py [--rows 1000000]

The comparison's time includes its own known good/bad card, and all the evidence on a holdout of
a further 200,000 applicants. The fit that it is set against sees every applicant's outcome.
"""

import argparse

import numpy as np
from card_data import synthetic
from harness import measure, print_table, timed, verdict

from scorewright.core.fitting.fit import fit_card
from scorewright.core.fitting.options import CardOptions
from scorewright.core.rejects.applicants import InferenceSample
from scorewright.core.rejects.cards import Builder
from scorewright.core.rejects.comparison import compare_methods

COLUMNS, HOLDOUT, DECLINED, TARGET = 50, 200_000, 0.3, 10
WOE = CardOptions(method="woe")


def one_fit(rows):
    features, labels = synthetic(rows + HOLDOUT, COLUMNS)
    with timed():
        fit_card(features[:rows], labels[:rows], options=WOE)


def comparison(rows):
    features, labels = synthetic(rows + HOLDOUT, COLUMNS)
    old = fit_card(features[-20_000:], labels[-20_000:], options=WOE).card
    scores = old.score(features)["score"].to_numpy()
    scores = scores + np.random.default_rng(0).normal(0, scores.std() / 2, len(scores))
    declined = scores < np.quantile(scores, DECLINED)
    # As in a run, where the rejects are weighted down to their true share.
    labels, weights = np.where(declined, np.nan, labels), np.where(declined, 0.9, 1)
    with timed():
        development, holdout = (
            InferenceSample.of(features[part], labels[part], weights[part], old_scores=scores[part])
            for part in (slice(rows), slice(rows, None))
        )
        known = fit_card(development.features, development.labels, options=WOE)
        compare_methods(Builder(known, development), holdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    one, five = measure(one_fit, rows), measure(comparison, rows)
    lines = [["One woe fit", *one[:3]], ["All five, compared", *five[:3]]]
    print_table(f"{rows:,} applicants", ["", "Seconds", "CPU seconds", "Peak MB"], lines)
    ratio = five.seconds / one.seconds
    print(f"\n{ratio:.1f} times, against at most {TARGET}: {verdict(ratio <= TARGET)}")


if __name__ == "__main__":
    main()
