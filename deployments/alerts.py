"""The automations that send a project's alerts and failed runs to a webhook."""

from urllib.parse import urlsplit

from scorewright.core.errors import InputError
from scorewright.runtime.scheduling import run_name
from scorewright.runtime.session import connected
from scorewright.tasks.publish.prefect_ui import ALERT, resource_of, slug

WEBHOOK_VARIABLE = "SCOREWRIGHT_WEBHOOK_URL"

# Chat services show `text`, and may read marks in it, so nothing from the data goes there.
_ALERT_BODY = """{% set p = event.payload %}{{ {
    "text": p.project ~ " " ~ p.month ~ ": " ~ p.verdict ~ ", alerts: " ~ p.alerts | length,
    "project": p.project, "month": p.month, "verdict": p.verdict,
    "alerts": p.alerts, "report": p.report,
} | tojson }}"""
_FAILURE_BODY = """{% set r = event.resource %}{{ {
    "text": r["prefect.resource.name"] ~ ": " ~ r["prefect.state-name"],
    "run": r["prefect.resource.name"], "state": r["prefect.state-name"],
} | tojson }}"""


def check_webhook(url: str) -> None:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return
    except ValueError:
        pass
    raise InputError(f"The webhook ({WEBHOOK_VARIABLE}) must be an http:// or https:// address.")


def send_alerts(project: str, url: str) -> None:
    """Set up, or update, the automations of the project of that name on the current server.

    The address often holds a token, so it is kept only in a block, which Prefect encrypts.
    """
    check_webhook(url)
    with connected():
        from prefect.blocks.webhook import Webhook
        from prefect.client.orchestration import get_client
        from prefect.events import AutomationCore, EventTrigger
        from prefect.events.actions import CallWebhook

        hook = Webhook(url=url, headers={"Content-Type": "application/json"})
        block = hook.save(f"scorewright-{slug(project)}", overwrite=True)
        alert = EventTrigger(expect={ALERT}, match={"prefect.resource.id": resource_of(project)})
        failure = EventTrigger(
            expect={"prefect.flow-run.Failed", "prefect.flow-run.Crashed"},
            match_related={
                "prefect.resource.role": "deployment",
                "prefect.resource.name": run_name(project),
            },
        )
        wanted = {"alerts": (alert, _ALERT_BODY), "failed runs": (failure, _FAILURE_BODY)}
        with get_client(sync_client=True) as client:
            for subject, (trigger, body) in wanted.items():
                automation = AutomationCore(
                    name=run_name(project, f"{subject} to the webhook"),
                    trigger=trigger,
                    actions=[CallWebhook(block_document_id=block, payload=body)],
                )
                for earlier in client.read_automations_by_name(automation.name):
                    automation.enabled = earlier.enabled
                    client.delete_automation(earlier.id)
                client.create_automation(automation)
