"""What a command gives back."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    """What `--json` prints."""
    text: str
    """What people read."""
    status: int = 0
