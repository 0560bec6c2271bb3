"""The card against its peers: Gini, speed and memory side by side, and growth with the input.

    python benchmarks/card.py [--data DIR] [--only gini truths speed growth] [--rows N]

`--data` is the folder of public data sets; without it, `gini` is left out.
"""

import argparse
from pathlib import Path

import numpy as np
from card_data import PUBLIC, TRUTHS, public, synthetic
from card_peers import PEER_SETUPS, as_pandas
from card_speed import growth, speed
from harness import print_table, verdict
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

from scorewright import ScorecardClassifier

METHODS = ("auto", "woe", "joint")
GERMAN_REPEATS = 5


def ginis(splits):
    """Each contender's Gini on each (train, labels, test, labels)."""
    found = {name: [] for name in (*METHODS, *PEER_SETUPS)}
    for train, labels, test, truth in splits:
        risks = {
            method: ScorecardClassifier(method=method).fit(train, labels).predict_proba(test)[:, 1]
            for method in METHODS
        }
        for name, risk in PEER_SETUPS.items():
            risks[name] = risk(as_pandas(train), labels, as_pandas(test))
        for name, risk in risks.items():
            found[name].append(2 * roc_auc_score(truth, risk) - 1)
    return {name: np.array(values) for name, values in found.items()}


def compare(title, results):
    """Print the table, and give the default's paired leads over each set's best peer."""
    rows, leads = [], {}
    for name, found in results.items():
        best = max(PEER_SETUPS, key=lambda peer: found[peer].mean())
        leads[name] = found["auto"] - found[best]
        means = (f"{found[contender].mean():.4f}" for contender in (*METHODS, best))
        rows.append((name, *means, best, f"{leads[name].mean():+.4f}"))
    print_table(title, ("Data", *METHODS, "Best peer", "Which", "Lead"), rows)
    return leads


def folds(folder, name):
    features, labels = public(folder, name)
    repeats = GERMAN_REPEATS if name == "german" else 1
    splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
    for train, test in splitter.split(labels, labels):
        yield features[train], labels[train], features[test], labels[test]


def gini(folder):
    leads = compare("Five-fold Gini", {name: ginis(folds(folder, name)) for name in PUBLIC})
    german = leads.pop("german")
    means = [lead.mean() for lead in leads.values()]
    # Folds share training rows, hence Nadeau and Bengio's correction of the standard error.
    noise = 2 * german.std(ddof=1) * np.sqrt(1 / len(german) + 1 / 4)
    checks = [
        ("Mean lead on the three larger sets", np.mean(means), 0.008),
        ("Least lead among them", min(means), -0.005),
        ("Lead on german, against paired noise", german.mean(), -noise),
    ]
    rows = [(what, f"{x:+.4f}", f"{least:+.4f}", verdict(x >= least)) for what, x, least in checks]
    print_table("Gini targets", ("Check", "Measured", "At least", ""), rows)


def draws(rows, **truth):
    for seed in range(3):
        features, labels = synthetic(rows + 30_000, seed=seed, **truth)
        yield features[:rows], labels[:rows], features[rows:], labels[rows:]


def truths():
    results = {name: ginis(draws(**truth)) for name, truth in TRUTHS.items()}
    compare("Gini on 30,000 fresh rows of a synthetic truth, mean of three", results)


def main():
    parts = ("gini", "truths", "speed", "growth")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", type=int, default=1_000_000, help="for speed and growth")
    arguments = parser.parse_args()
    if "gini" in arguments.only:
        if arguments.data:
            gini(arguments.data)
        else:
            print("Without --data, the Gini on public data is not measured.")
    if "truths" in arguments.only:
        truths()
    if "speed" in arguments.only:
        speed(arguments.rows)
    if "growth" in arguments.only:
        growth(arguments.rows)


if __name__ == "__main__":
    main()
