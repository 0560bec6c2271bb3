"""Prefect flows: the order of the steps and nothing else.

Each is imported when it is first named, so that a command can start its server before Prefect.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scorewright.flows.cutoffs import cutoff
    from scorewright.flows.development import develop
    from scorewright.flows.monitoring import backfill, monitor
    from scorewright.flows.portfolio_analysis import portfolio
    from scorewright.flows.recalibration import recalibrate
    from scorewright.flows.refitting import refit
    from scorewright.flows.scoring import score_month

__all__ = [
    "backfill",
    "cutoff",
    "develop",
    "monitor",
    "portfolio",
    "recalibrate",
    "refit",
    "score_month",
]
_MODULES = {
    "backfill": "monitoring",
    "cutoff": "cutoffs",
    "develop": "development",
    "monitor": "monitoring",
    "portfolio": "portfolio_analysis",
    "recalibrate": "recalibration",
    "refit": "refitting",
    "score_month": "scoring",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
