"""Prefect deployments and schedules."""

import os
from pathlib import Path

from scorewright.settings.pools import size_pools_for

PROJECT_VARIABLE = "SCOREWRIGHT_PROJECT"

# A deployed run imports this before Polars, whose pool is then fixed.
if PROJECT_VARIABLE in os.environ:
    size_pools_for(Path(os.environ[PROJECT_VARIABLE]))
