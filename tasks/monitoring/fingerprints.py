"""What a month's figures rest on: to skip the month, or else to say what has changed."""

from scorewright.core.monitoring.month import MonitoringParameters
from scorewright.runtime.cache import code_fingerprint, digest_of
from scorewright.storage.files import fingerprint
from scorewright.tasks.monitoring.inputs import MonthInputs

InputFingerprints = dict[str, str]
CODE = "the version of Scorewright or its libraries"


def input_fingerprints(read: MonthInputs, terms: MonitoringParameters) -> InputFingerprints:
    """A digest of each, under the words that a user is told."""
    watched = read.watched
    run = [
        fingerprint(watched.folder / f"{name}.json") for name in ("card", "features", "baseline")
    ]
    bearing = {"applications", "performance", "events", "history", "expectations", "exclusions"}
    settings = watched.settings.model_dump(include={*bearing, "snapshots", "label", "monitoring"})
    # The terms hold as much of these as the month can see.
    del settings["monitoring"]["chronology"], settings["label"]["observed_until"]
    (settings["performance"] or {}).pop("observed_until", None)
    due = watched.outcomes_due(terms.month)
    return {
        "the card": digest_of([watched.run.name, run, terms.live_from]),
        "the settings": digest_of([settings, terms.events, due]),
        **{f"the rows of {name}": digest_of(feed) for name, feed in read.seen(terms.month).items()},
        CODE: code_fingerprint(),
    }


def changes(before: InputFingerprints, now: InputFingerprints) -> list[str]:
    return (
        [name for name in now | before if before.get(name) != now.get(name)] if before else [CODE]
    )
