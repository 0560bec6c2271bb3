"""Libraries that only some sources need."""

from importlib import import_module
from types import ModuleType

from scorewright.core.errors import SourceUnavailableError


def extra(module: str, name: str, label: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise SourceUnavailableError(
            f"Reading {label} needs a further library: pip install 'scorewright[{name}]'"
        ) from None
