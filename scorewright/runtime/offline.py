"""The switches that stop our libraries from sending usage data."""

import os

SWITCHES = {
    # Prefect's client reads this before each event, so it also works after Prefect's import.
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "GX_ANALYTICS_ENABLED": "false",
}


def stay_offline() -> None:
    """Turn usage data off for this process and its children. Call it before importing Prefect."""
    os.environ.update(SWITCHES)
