"""What a flow run knows from Prefect: the month that it is for, and a name that tells."""

from datetime import UTC, date, datetime
from pathlib import Path

from scorewright.core.errors import InputError
from scorewright.core.values.months import format_month, parse_month
from scorewright.settings.project import Project


def month_to_run(project: Project, month: str | None) -> date:
    """The month given, or else the last complete one before this run was first due.

    Prefect sets that time once, so a late or retried run keeps its month.
    """
    from prefect.runtime import flow_run

    schedule = project.settings.schedule
    return ended_month(
        project, month or schedule.last_complete_month(flow_run.scheduled_start_time)
    )


def ended_month(project: Project, given: str | date) -> date:
    """Refuses a month that is not over in the project's time zone: part would pass for all."""
    month, schedule = parse_month(given), project.settings.schedule
    if month > (last := schedule.last_complete_month(datetime.now(UTC))):
        raise InputError(
            f"{format_month(month)} has not ended. The last month that has, in the time zone "
            f"{schedule.time_zone}, is {format_month(last)}."
        )
    return month


def run_name(flow: str, *parameters: object) -> str:
    """Such as `monitor loans 2024-03`: the flow, then each path's stem and each short text."""
    words = [p.stem if isinstance(p, Path) else p for p in parameters if isinstance(p, Path | str)]
    # Prefect refuses a name that holds any of these.
    return " ".join(filter(None, [flow, *words])).translate(str.maketrans("/%&><", "-----"))[:120]
