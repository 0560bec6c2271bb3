"""The columns that segments, data sources, cut-offs and reject rules read in their conditions."""

from collections.abc import Sequence

from scorewright.core.errors import InputError, suggestion
from scorewright.core.features.definitions import FeatureSet
from scorewright.core.values.text import matching
from scorewright.settings.project import Settings
from scorewright.storage.table import ROW, Table

_ROUTING = "[segments]", "[sources]"


def require_allowed(settings: Settings, candidates: FeatureSet, protected: Sequence[str]) -> None:
    """A decision may turn on the old score, but on no other role and on nothing protected."""
    roles = settings.application_column_types().keys() - {settings.applications.old_score}
    for setting, read in settings.condition_columns().items():
        parents = candidates.only(name for name in read if name in candidates.names).descriptions
        for name in (*read, *parents):
            if matching(name, protected):
                raise InputError(
                    f"{setting} reads '{name}', which is protected: never in the card."
                )
            if matching(name, roles):
                raise InputError(f"{setting} reads '{name}', which has a role, so no decision may.")


def policy_columns(settings: Settings, candidates: FeatureSet, applications: Table) -> list[str]:
    """The columns of the applications that cut-offs and rules read and that are no candidates."""
    known = applications.dtypes.keys() - {ROW, *candidates.names}
    return [name for name in settings.cutoff.columns | settings.rules.columns if name in known]


def routing_columns(settings: Settings, offered: FeatureSet, applications: Table) -> list[str]:
    """The columns that choose an applicant's card. They are built, candidates or not."""
    known = [*offered.descriptions, *(name for name in applications.dtypes if name != ROW)]
    read = settings.condition_columns()
    for setting in _ROUTING:
        for name in read[setting]:
            if name not in known:
                raise InputError(
                    f"{setting} reads '{name}', which is no column or feature."
                    f"{suggestion(name, known)}"
                )
    return list(dict.fromkeys(name for setting in _ROUTING for name in read[setting]))
