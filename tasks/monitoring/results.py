"""A month's stored result: reading it, and telling whether it still holds or what has changed."""

from datetime import date
from typing import Literal, TypeVar

from pydantic import Field, ValidationError

from scorewright.core.checks import Checks
from scorewright.core.errors import InputError
from scorewright.core.monitoring.month import MonitoringParameters, MonthFigures
from scorewright.core.value import Value
from scorewright.runtime.cache import computation_fingerprint, digest_of
from scorewright.storage.bucket import fetch
from scorewright.storage.files import fingerprint
from scorewright.tasks.monitoring.inputs import MonthInputs
from scorewright.tasks.monitoring.model import MonitoredModel
from scorewright.tasks.monitoring.summaries import NOW_FAILS, NOW_PASSES, STILL_FAILS, MonthSummary

Document = TypeVar("Document", bound=Value)
_CODE = "the version of Scorewright or its libraries"


class MonthMeasurement(Value):
    """A month's `measured.json`. `key` is a digest of its `fingerprints` and `parameters`."""

    format_version: Literal[1] = 1
    key: str
    fingerprints: dict[str, str] = Field(default_factory=dict, alias="grounds")
    parameters: MonitoringParameters = Field(alias="terms")
    figures: MonthFigures
    checks: Checks
    inputs: dict[str, dict[str, str]]


# A month that failed has the error in its data in place of figures.
MonthResult = MonthMeasurement | InputError


def fingerprint_month(
    inputs: MonthInputs, parameters: MonitoringParameters
) -> tuple[str, dict[str, str]]:
    """One key for all that the figures depend on, and a digest of each part, named for users."""
    model, month = inputs.model, parameters.month
    files = [model.folder / f"{name}.json" for name in ("card", "features", "baseline")]
    for file in files:
        fetch(file)  # A Dask worker has its own cache of a workspace on S3.
    run = [fingerprint(file) for file in files]
    used = {"applications", "performance", "events", "history", "expectations", "exclusions"}
    settings = model.settings.model_dump(include={*used, "snapshots", "label", "monitoring"})
    # The parameters hold as much of these as the month can see.
    del settings["monitoring"]["chronology"], settings["label"]["observed_until"]
    (settings["performance"] or {}).pop("observed_until", None)
    parts = {
        "the card": digest_of([model.run.name, run, parameters.live_from]),
        "the settings": digest_of([settings, parameters.events, model.outcomes_due(month)]),
        **{f"the rows of {name}": digest_of(feed) for name, feed in inputs.as_of(month).items()},
        _CODE: computation_fingerprint(),
    }
    return digest_of([parts, parameters]), parts


def reusable_figures(inputs: MonthInputs, month: date) -> MonthMeasurement | None:
    """The month's stored figures, if nothing that they depend on has changed."""
    stored = stored_measurement(inputs.model, month)
    if stored and stored.key == fingerprint_month(inputs, inputs.parameters(month))[0]:
        return stored
    return None


def what_changed(model: MonitoredModel, month: date, now: MonthMeasurement | None) -> list[str]:
    """Why the month's stored result is being replaced. `now` is None if the month fails."""
    if not model.results.current(month):
        return []
    summary, before = stored_summary(model, month), stored_measurement(model, month)
    if summary and summary.failed:
        return [NOW_PASSES if now else STILL_FAILS]
    if now is None:
        return [NOW_FAILS]
    if before is None or not before.fingerprints:
        return [_CODE]
    old, new = before.fingerprints, now.fingerprints
    # With the same figures, only the month before can change a verdict.
    return [name for name in new | old if old.get(name) != new.get(name)] or ["the month before"]


def stored_summary(model: MonitoredModel, month: date) -> MonthSummary | None:
    """With today's paths, in case the workspace has moved."""
    stored = _read(model, month, "summary.json", MonthSummary)
    paths = {"run_dir": model.results.current(month), "trends": model.trends}
    return stored.model_copy(update=paths) if stored else None


def stored_measurement(model: MonitoredModel, month: date) -> MonthMeasurement | None:
    return _read(model, month, "measured.json", MonthMeasurement)


def _read(model: MonitoredModel, month: date, file: str, shape: type[Document]) -> Document | None:
    """None also for a file in another version's form, whose month is then monitored again."""
    folder = model.results.current(month)
    try:
        return shape.model_validate_json((folder / file).read_bytes()) if folder else None
    except (FileNotFoundError, ValidationError):
        return None
