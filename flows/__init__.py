"""Prefect flows: the order of the steps and nothing else.

Each is imported when it is first named, so that a command can start its server before Prefect.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scorewright.flows.analysis import portfolio
    from scorewright.flows.development import develop

__all__ = ["develop", "portfolio"]
_MODULES = {"develop": "development", "portfolio": "analysis"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
