"""Monitoring speed: a month's stability against optbinning, and a backfill against single runs.

python benchmarks/monitoring.py stability [--rows N]
python benchmarks/monitoring.py backfill [--a-month N] [--months N]
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from harness import measure, print_table, timed, verdict
from interfaces import command, running_server

COLUMNS, BASELINE_ROWS = 15, 100_000
EARLIER_MONTHS, WINDOW = 18, 9


def applicants(rows: int, seed: int) -> tuple[pl.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    values = rng.normal(0.1 * seed, 1, size=(rows, COLUMNS))
    bad = rng.random(rows) < 1 / (1 + np.exp(3 - 0.3 * values.sum(axis=1)))
    return pl.DataFrame(values, [f"x{n}" for n in range(COLUMNS)]), bad.astype(np.int8)


def our_stability(rows: int) -> tuple[float, int]:
    """Timed from the month's raw columns: binning, scoring, PSI, every CSI and the points moved."""
    from scorewright import ScorecardClassifier
    from scorewright.core.monitoring.baseline import build_baseline
    from scorewright.core.monitoring.front_end import front_end_report
    from scorewright.core.monitoring.rows import BAD, bin_column, label_column

    (before, bad), (month, _) = applicants(BASELINE_ROWS, 0), applicants(rows, 1)
    card = ScorecardClassifier(method="woe").fit(before, bad).card_

    def scored(frame: pl.DataFrame) -> pl.DataFrame:
        assigned = card.assign(frame)
        bins = (pl.Series(bin_column(name), codes) for name, codes in assigned.items())
        return card.score_assigned(assigned).with_columns(*bins, weight=1.0, rejected=False)

    labelled = scored(before).with_columns(pl.Series(label_column(BAD), bad), held_out=True)
    baseline = build_baseline(card, labelled, [], [])
    with timed():
        found = front_end_report(baseline, scored(month))
    return found.psi.psi, len(found.shifts)


def optbinning_stability(rows: int) -> tuple[float, int]:
    """Its one call also goes over the baseline's rows, and tests the labels that it demands."""
    from optbinning import BinningProcess, Scorecard
    from optbinning.scorecard import ScorecardMonitoring
    from sklearn.linear_model import LogisticRegression

    (before, bad), (month, later_bad) = applicants(BASELINE_ROWS, 0), applicants(rows, 1)
    before, month = before.to_pandas(), month.to_pandas()
    scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = Scorecard(BinningProcess(list(before)), LogisticRegression(), "pdo_odds", scale)
    card.fit(before, bad)
    with timed():
        found = ScorecardMonitoring(card, psi_method="quantile", psi_n_bins=10)
        found.fit(month, later_bad, before, bad)
        psi, variables = found.psi_table(), found.psi_variable_table(style="summary")
    return float(psi["PSI"].iloc[-1]), len(variables)


def stability(rows: int) -> None:
    ours, theirs = (
        measure(each, rows, repeats=3) for each in (our_stability, optbinning_stability)
    )
    print_table(
        f"Stability of {rows:,} rows against a baseline of {BASELINE_ROWS:,}",
        ["Tool", "Seconds", "CPU seconds", "PSI", "Characteristics"],
        [
            [name, run.seconds, run.cpu_seconds, *run.value]
            for name, run in (("Scorewright", ours), ("optbinning", theirs))
        ],
    )
    ratio = theirs.seconds / ours.seconds
    print(f"\n{ratio:.1f} times as fast; the target of 10 is {verdict(ratio >= 10)}.")


def live_project(folder: Path, a_month: int, months: list[str], as_of: str) -> Path:
    from scorewright.synthetic import write_demo

    span = len(months) + EARLIER_MONTHS
    project = write_demo(folder, a_month * span, months=span)
    project.write_text(project.read_text().replace('window = "auto"', f"window = {WINDOW}"))
    run = command("develop", project, "--as-of", as_of).value["run_dir"]
    command("promote", project, run, "--effective", months[0], "--force", "A benchmark")
    return project


def backfill(a_month: int, count: int) -> None:
    """Both start with no finished step. Each single run may reuse those of the runs before it."""
    from scorewright.core.values.months import add_months, format_month
    from scorewright.synthetic.plan import PortfolioPlan

    as_of, *months = (
        format_month(add_months(PortfolioPlan.last_month, n)) for n in range(-count, 1)
    )
    with tempfile.TemporaryDirectory() as scratch, running_server():
        project = live_project(Path(scratch, "lender"), a_month, months, as_of)
        whole = "backfill", project, "--from", months[0], "--to", months[-1]
        ways = {
            "One backfill": lambda: command(*whole).value["months"],
            "Separate runs": lambda: [
                command("monitor", project, "--month", m).value for m in months
            ],
        }
        seconds, figures = {}, []
        for name, way in ways.items():
            for folder in ("steps", "monitoring"):
                shutil.rmtree(project.parent / "workspace" / folder, ignore_errors=True)
            started = time.perf_counter()
            figures.append([(m["psi"], m["csi"], m["gini"], m["alerts"]) for m in way()])
            seconds[name] = time.perf_counter() - started
    print_table(
        f"{count} months of {a_month:,} applications", ["Way", "Seconds"], list(seconds.items())
    )
    ratio = seconds["Separate runs"] / seconds["One backfill"]
    print(f"\n{ratio:.1f} times as fast; the target of 3 is {verdict(ratio >= 3)}.")
    print(f"The same figures both ways: {verdict(figures[0] == figures[1])}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["stability", "backfill"])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--a-month", type=int, default=100_000)
    parser.add_argument("--months", type=int, default=24)
    args = parser.parse_args()
    if args.part != "backfill":
        stability(args.rows)
    if args.part != "stability":
        backfill(args.a_month, args.months)
