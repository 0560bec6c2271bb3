"""The rules that choose a cut-off from a strategy table. Of equal optima the higher one wins."""

import math
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import model_serializer, model_validator

from scorewright.core.errors import InputError, suggestion
from scorewright.core.strategy.amounts import Stakes, Strategy, ratio
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats

Targeted = Literal["score", "odds", "bad_rate", "approval_rate", "goods", "bads"]
Untargeted = Literal["ks", "profit", "same_approval_rate", "same_bad_rate"]

# Keeps a figure that lands exactly on its target from turning on the weights' scale.
SLACK = 1e-9
_WORDS = {
    "score": "a stated score",
    "odds": "odds of at least {:g} to 1",
    "bad_rate": "a bad rate of at most {:.2%}",
    "approval_rate": "an approval rate of at least {:.1%}",
    "goods": "at least {:,.0f} goods",
    "bads": "at most {:,.0f} bads",
    "ks": "the widest gap between bads and goods (KS)",
    "profit": "the highest profit",
    "same_approval_rate": "the old approval rate",
    "same_bad_rate": "the old bad rate",
}


class CutoffRule(Value):
    """Written as a score, as a name such as "ks", or as a target such as {bad_rate = 0.05}."""

    by: Targeted | Untargeted
    target: float = 0.0

    @property
    def words(self) -> str:
        return _WORDS[self.by].format(self.target)

    @model_validator(mode="before")
    @classmethod
    def _from_written(cls, written: Any) -> Any:
        targeted, untargeted = get_args(Targeted), get_args(Untargeted)
        match written:
            case {"by": _}:
                return written
            case int() | float() if not isinstance(written, bool):
                return {"by": "score", "target": written}
            case str() if written in untargeted:
                return {"by": written}
            case dict() if len(written) == 1 and set(written) <= set(targeted):
                return dict(zip(("by", "target"), *written.items(), strict=True))
        name = next(iter(written), "") if isinstance(written, dict) else written
        raise ValueError(
            f"give a score; or one of {', '.join(untargeted)}; or one target, such as "
            f"{{ bad_rate = 0.05 }}, for {', '.join(targeted[1:])}."
            f"{suggestion(str(name), {*targeted, *untargeted} - {str(name)})}"
        )

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.by in ("bad_rate", "approval_rate") and not 0 <= self.target <= 1:
            raise ValueError(f"{self.by} is a share from 0 to 1, so 5% is 0.05")
        if self.by == "score" and 0 < self.target < 1:
            raise ValueError(
                f"a score is whole points; for a rate, give approval_rate = {self.target}"
            )
        if (self.by != "score" and self.target < 0) or abs(self.target) > 1e15:
            raise ValueError(f"{self.by} cannot be {self.target:g}")
        return self

    @model_serializer
    def _as_written(self) -> str | dict[str, float]:
        return self.by if self.by in get_args(Untargeted) else {self.by: self.target}


class OldRates(NamedTuple):
    approval_rate: float
    bad_rate: float


class UnmetError(InputError):
    """No cut-off meets the rule."""


def choose(
    rule: CutoffRule, strategy: Strategy, stakes: Stakes | None = None, old: OldRates | None = None
) -> int:
    """The lowest score to approve. Inferred outcomes count, as past rejects would be approved."""
    if rule.by == "score":
        return math.ceil(rule.target)
    if rule.by in ("same_approval_rate", "same_bad_rate"):
        if old is None or math.isnan(old.bad_rate):
            raise UnmetError(f"No cut-off meets {rule.words}: there is no old decision to match.")
        same = rule.by.removeprefix("same_")
        return choose(CutoffRule.model_validate({same: getattr(old, same)}), strategy)
    places, obstacle = _meeting(rule, strategy, stakes)
    if not len(places):
        raise UnmetError(f"No cut-off gives {rule.words}: {obstacle}.")
    most_approvals = rule.by in ("odds", "bad_rate", "bads")
    return int(strategy.cutoffs[places[0 if most_approvals else -1]])


def _meeting(rule: CutoffRule, strategy: Strategy, stakes: Stakes | None) -> tuple[list[int], str]:
    """The rows that meet the rule, and what to say if none does."""
    approved, low, high = strategy.approved, rule.target * (1 - SLACK), rule.target * (1 + SLACK)
    goods, bads = approved.all_goods, approved.all_bads
    if rule.by == "approval_rate":
        return np.flatnonzero(strategy.approval_rate >= low).tolist(), "there are no applicants"
    if not np.any(goods + bads):
        return [], "no applicant has an outcome"
    match rule.by:
        case "odds":
            met = (goods >= low * bads) & (goods > 0)
            obstacle = f"the best odds are {np.nan_to_num(ratio(goods, bads)).max():.3g} to 1"
        case "bad_rate":
            met = approved.bad_rate <= high
            obstacle = f"the lowest bad rate is {np.nanmin(approved.bad_rate):.2%}"
        case "goods":
            met, obstacle = goods >= low, f"there are only {goods[0]:,.0f}"
        case "bads":
            met, obstacle = bads <= high, f"the highest score alone has {bads[-1]:,.1f}"
        case "ks":
            gap = np.nan_to_num(ratio(goods, goods[0]) - ratio(bads, bads[0]))
            met, obstacle = _highest(gap), "none declines a larger share of bads than of goods"
        case _:
            assert stakes, "the settings give stakes to the profit rule"
            met, obstacle = _highest(approved.profit(stakes)), "none makes a profit"
    return np.flatnonzero(met).tolist(), obstacle


def _highest(values: Floats) -> Any:
    slack = SLACK * np.abs(values).max()
    return (values >= values.max() - slack) & (values > slack)
