"""Vintages, labels and the steps around them, as one `develop` of the synthetic demo times them.

python benchmarks/sample.py [APPLICATIONS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from everything import step_seconds
from harness import print_table
from interfaces import command

from scorewright.synthetic import write_demo


def main(applications):
    with TemporaryDirectory() as name:
        run = command("develop", write_demo(Path(name), applications))
        months = pl.scan_parquet(Path(name, "performance")).select(pl.len()).collect().item()
        steps = step_seconds(Path(run.value["run_dir"]))
    print_table(
        f"{applications:,} applications with {months:,} account-months",
        ["Step", "Seconds"],
        [*steps.items(), (f"The whole command, in {run.peak_mb:,.0f} MB", run.seconds)],
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_600_000)
