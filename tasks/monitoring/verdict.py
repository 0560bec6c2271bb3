"""The stage from a month's figures, or the error in its data, to its verdict."""

from datetime import date

from scorewright.core.errors import InputError, SourceUnavailableError
from scorewright.core.monitoring.alerts import Alert
from scorewright.core.monitoring.month import month_alerts
from scorewright.core.values.months import add_months
from scorewright.runtime.faults import lack_of_room
from scorewright.storage.lock import locked
from scorewright.tasks.monitoring.model import MonitoredModel
from scorewright.tasks.monitoring.results import (
    MonthMeasurement,
    MonthResult,
    stored_measurement,
    stored_summary,
    what_changed,
)
from scorewright.tasks.monitoring.summaries import BAD_INPUT, MonthSummary
from scorewright.tasks.publish.month_folder import publish_month


def data_error(model: MonitoredModel, error: InputError) -> InputError:
    """Return an error in a month's data. Raise any other, which must not become a verdict."""
    model.project  # noqa: B018  This raises if the project file does not fit the card.
    if isinstance(error, SourceUnavailableError) or lack_of_room(error):
        raise error
    return error


def record_verdict(model: MonitoredModel, month: date, result: MonthResult) -> MonthSummary:
    """Give the month its verdict, and publish its folder unless the stored one is the same.

    A failed month is published too, so that an earlier result does not stay current.
    """
    measured = None if isinstance(result, InputError) else result
    with locked(model.results.folder):
        if measured:
            alerts = _alerts(model, measured)
        else:
            alerts = (Alert(check=BAD_INPUT, subject="data", message=str(result), calls_for="fix"),)
        summary, before = stored_summary(model, month), stored_measurement(model, month)
        same_figures = (before and before.key) == (measured and measured.key)
        if summary and same_figures and summary.alerts == alerts:
            return summary.model_copy(update={"status": "unchanged", "changed": ()})
        return publish_month(model, month, measured, alerts, what_changed(model, month, measured))


def _alerts(model: MonitoredModel, measured: MonthMeasurement) -> tuple[Alert, ...]:
    """A shift in the month before counts only if that month had this card and sound data."""
    figures, parameters = measured.figures, measured.parameters
    month_before = add_months(parameters.month, -1)
    summary, earlier = stored_summary(model, month_before), stored_measurement(model, month_before)
    shifted = False
    if summary and earlier and summary.card == model.run.name and summary.verdict != "fix":
        shifted = earlier.figures.front_end.psi.reading == "major shift"
    return tuple(month_alerts(model.run.card, model.baseline, figures, parameters, shifted))
