"""What a run tells Prefect for people to see: artifacts and alerts. Aggregates only."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from urllib.parse import quote

from scorewright.core.values.months import format_month
from scorewright.report.blocks import Section
from scorewright.report.markdown import as_text, markdown

ALERT = "scorewright.alert"
_CONTRACTS = "Data contracts"


def show_run(subject: str, report: Path, sections: Sequence[Section]) -> None:
    """Publish a report's first section, its contract results and its location as artifacts.

    Runs on one `subject`, such as `loans monitor`, are versions of the same artifacts in the UI.
    """
    from prefect.artifacts import create_markdown_artifact

    shown = {"summary": markdown(sections[0]), "report": f"The report is at {as_text(str(report))}"}
    if contracts := next((each for each in sections if each.title == _CONTRACTS), None):
        shown["contracts"] = markdown(contracts)
    for part, text in shown.items():
        create_markdown_artifact(text, key=slug(f"{subject} {part}"))


def emit_alert(
    project: str, month: date, verdict: str, alerts: Sequence[str], report: Path | None = None
) -> None:
    """One event for a month's alerts, and none if it has none. They must quote no applicant."""
    from prefect.events import emit_event

    if not alerts:
        return
    payload = {
        "project": project,
        "month": format_month(month),
        "verdict": verdict,
        "alerts": list(alerts),
        "report": report and str(report),
    }
    resource = {"prefect.resource.id": resource_of(project), "prefect.resource.name": project}
    emit_event(ALERT, resource, payload=payload)


def resource_of(project: str) -> str:
    """The id under which a project's events are filed. A `*` in it would match others'."""
    return f"scorewright.project.{quote(project, safe='')}"


def slug(text: str) -> str:
    """In the few characters that Prefect allows a key. Other letters give their code points."""
    spelt = "".join(letter if letter.isascii() else f"{ord(letter):x}" for letter in text.lower())
    return "-".join(re.findall("[a-z0-9]+", spelt))[-200:].lstrip("-")
