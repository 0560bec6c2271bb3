"""Setting each segment's cut-offs by its rules, and what they achieve."""

import math
from typing import NamedTuple

from scorewright.core.card.predicates import Predicate
from scorewright.core.card.scaling import Scaling
from scorewright.core.errors import InputError
from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.strategy.amounts import Stakes
from scorewright.core.strategy.applicants import Applicants
from scorewright.core.strategy.policy import Threshold
from scorewright.core.strategy.rules import CutoffRule, UnmetError, choose
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats

# What the report supposes where no cut-off is set and no old decision is known.
SUPPOSED_APPROVAL_RATE = 0.8


class CutoffRequest(NamedTuple):
    """How one segment's cut-offs are to be chosen."""

    segment: str
    when: Predicate | None
    approve: CutoffRule
    refer: CutoffRule | None


class CutoffResult(Value):
    """A cut-off on the applicants it was judged on. Outcomes are of the approved, unless few."""

    segment: str
    rule: str
    approve_from: int
    refer_from: int | None
    rows: int
    approval_rate: float | None
    referral_rate: float | None
    observed_bad_rate: float | None
    inferred_bad_rate: float | None
    bad_rate: float | None
    observed_profit: float | None
    inferred_profit: float | None
    expected_loss: float | None


def set_threshold(wish: CutoffRequest, applicants: Applicants, stakes: Stakes | None) -> Threshold:
    def lowest(rule: CutoffRule) -> int:
        return choose(rule, applicants.strategy, stakes, applicants.old_rates)

    try:
        approve, refer = lowest(wish.approve), lowest(wish.refer) if wish.refer else None
    except UnmetError as error:
        raise InputError(f"[cutoff] for {wish.segment}: {error}") from None
    if refer is not None and refer > approve:
        raise InputError(
            f"[cutoff] for {wish.segment}: refer comes to {refer}, above approve at {approve}. "
            "Referrals lie below the approvals, so refer needs the looser rule."
        )
    return Threshold(segment=wish.segment, when=wish.when, approve_from=approve, refer_from=refer)


def achieved(
    threshold: Threshold, rule: CutoffRule, applicants: Applicants, stakes: Stakes | None
) -> CutoffResult:
    passes = applicants.scores >= threshold.approve_from
    approved = applicants.amounts.total(passes)
    in_band = ~passes & (applicants.scores >= threshold.declines_below)
    always = applicants.referred
    referred = applicants.amounts.total(in_band if always is None else in_band | always)
    figures: dict[str, float | Floats] = {
        "observed_bad_rate": approved.observed_bad_rate,
        "inferred_bad_rate": approved.inferred_bad_rate,
        "bad_rate": approved.bad_rate,
        "observed_profit": approved.observed_profit(stakes) if stakes else math.nan,
        "inferred_profit": approved.inferred_profit(stakes) if stakes else math.nan,
        "expected_loss": approved.expected_loss(stakes) if stakes else math.nan,
    }
    if approved.rows < FEWEST_SHOWN:
        figures = dict.fromkeys(figures, math.nan)
    figures["approval_rate"] = applicants.share(approved)
    figures["referral_rate"] = applicants.share(referred)
    return CutoffResult(
        segment=threshold.segment,
        rule=rule.words,
        approve_from=threshold.approve_from,
        refer_from=threshold.refer_from,
        rows=len(applicants),
        **{name: None if math.isnan(value) else float(value) for name, value in figures.items()},
    )


def supposed_cutoff(applicants: Applicants) -> int:
    """For a card with no cut-off: one to open the report at. It is never stored."""
    old = applicants.old_rates
    rate = old.approval_rate if old and old.approval_rate else SUPPOSED_APPROVAL_RATE
    most = float(applicants.strategy.approval_rate[0])
    return choose(CutoffRule(by="approval_rate", target=min(rate, most)), applicants.strategy)


def break_even_score(stakes: Stakes, scaling: Scaling) -> float:
    """Where the odds are loss to gain, so that one more approval neither earns nor costs."""
    return float(scaling.score(stakes.gain / (stakes.gain + stakes.loss)))
