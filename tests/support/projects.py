"""Small synthetic projects on disk."""

import numpy as np
import polars as pl

LABELLED = '[applications]\npath = "loans.csv"\n{roles}\n[label]\ncolumn = "bad"\n'
QUICK = '[challengers]\nenabled = false\n[card]\nmethod = "woe"\n'


def loans(rows=1500, seed=0):
    """Risk rises with `debt`, falls with `age` and is higher for renters."""
    rng = np.random.default_rng(seed)
    age, debt = rng.integers(18, 70, rows), rng.gamma(2, 10, rows).round(1)
    home = rng.choice(["own", "rent", "other"], rows)
    logit = -1.2 - 0.04 * (age - 40) + 0.05 * (debt - 20) + 0.6 * (home == "rent")
    bad = (rng.random(rows) < 1 / (1 + np.exp(-logit))).astype(int)
    return pl.DataFrame({"age": age, "debt": debt, "home": home, "bad": bad})


def labelled_project(folder, frame, roles="", rest=QUICK):
    folder.mkdir(parents=True, exist_ok=True)
    frame.write_csv(folder / "loans.csv")
    (folder / "project.toml").write_text(LABELLED.format(roles=roles) + rest)
    return folder / "project.toml"
