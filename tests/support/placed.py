"""One synthetic lender, run in different places and under different limits."""

import json
from functools import cache

from scorewright import flows
from scorewright.storage.runs import Run
from scorewright.synthetic import write_demo
from scorewright.tasks.monitoring.promotion import promote
from support.demo_settings import MONTHLY_TABLES_AND_LABEL

PROJECT = f"""
name = "loans"
[applications]
path = "applications.csv"
id = "application_id"
customer = "customer_id"
date = "applied_on"
booked = "opened_on"
decision = "decision"
rejected = ["declined"]
{MONTHLY_TABLES_AND_LABEL}
[features]
use = ["debt_to_income", "housing", "annual_income", "bureau_utilisation_mean_3m"]
[challengers]
enabled = false
[card]
method = "woe"
[segments]
by = "channel"
min_bads = 20
"""
AS_OF, MONTHS = "2024-03", ("2024-04", "2024-05", "2024-06")


@cache
def lender(base):
    return write_demo(base / "placed", 12_000, months=30).parent


def project_with(base, name, **settings):
    file = lender(base) / f"{name}.toml"
    settings = {"workspace": name} | settings
    file.write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()) + PROJECT)
    return file


def developed(project):
    """The run, and the bytes of what it decided."""
    run = Run(flows.develop(project, AS_OF).run_dir)
    names = "card.json", "scores.parquet", "features.parquet", "fit.json"
    return run, {name: (run.folder / name).read_bytes() for name in names}


def monitored(project, run):
    promote(project, run, MONTHS[0], force="A test")
    found = flows.backfill(project, MONTHS[0], MONTHS[-1])
    assert not found.failed
    return [json.loads((m.run_dir / "measured.json").read_text())["figures"] for m in found.months]


@cache
def plain(base):
    """The project, files and monitoring figures of one machine with two threads and any memory."""
    project = project_with(base, "plain", threads=2)
    run, files = developed(project)
    assert len(run.card.variants) > 1
    return project, files, monitored(project, run.folder)
