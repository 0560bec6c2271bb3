"""The alert limits that a lender can set under `[monitoring]`."""

from pydantic import Field, PositiveInt

from scorewright.core.fitting.options import Share
from scorewright.core.value import Value


class AlertLimits(Value):
    max_high_side: Share = 0.10
    max_low_side: Share = 0.05
    max_entry_errors: Share = 0.02
    max_early_ratio: float = Field(1.2, ge=1)
    min_bads: PositiveInt = 100
