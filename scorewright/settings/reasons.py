"""Adverse-action reasons: `[reasons]`."""

from typing import Literal

from pydantic import PositiveFloat

from scorewright.core.card.reasons import Wording


class ReasonSettings(Wording):
    """`near_cutoff` compares with those at most `within` points (default: one PDO) above it.

    Until the card has a cut-off, it compares with all applicants.
    """

    method: Literal["near_cutoff", "all_applicants"] = "near_cutoff"
    within: PositiveFloat | None = None
