"""How many applicants each reject rule declines. What a rule reads may be in no characteristic."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from scorewright.core.evaluation.stability import INVESTIGATE_FROM
from scorewright.core.monitoring.alerts import FAMILY_CHANCE, Alert
from scorewright.core.monitoring.spread import Spread
from scorewright.core.value import Value
from scorewright.core.weights import effective_size

# A rare rule can double and leave the PSI far below its limit.
LARGE_RATIO = 2


class RuleHits(Value):
    name: str
    share: float
    usual_share: float
    has_moved: bool


def rule_spread(rows: pl.DataFrame, name: str) -> Spread:
    """The weight that the rule declines, then the rest. `rule` is the first that a row meets."""
    weights, spared = rows["weight"].to_numpy(), rows["rule"].ne_missing(name).to_numpy()
    return Spread.of(spared.astype(np.uint8), 2, weights, effective_size(weights))


def rule_hits(baseline: Mapping[str, Spread], rows: pl.DataFrame) -> Iterator[RuleHits]:
    for name, usual in baseline.items() if "rule" in rows.columns else ():
        now = rule_spread(rows, name)
        if test := now.against(usual, FAMILY_CHANCE / len(baseline)):
            low, high = sorted((now.shares[0], usual.shares[0]))
            large = test.psi >= INVESTIGATE_FROM or high >= LARGE_RATIO * low
            moved = bool(large and test.psi > test.critical_value)
            yield RuleHits(
                name=name, share=now.shares[0], usual_share=usual.shares[0], has_moved=moved
            )


def rule_alert(hits: RuleHits) -> Alert:
    message = (
        f"The rule '{hits.name}' declines {hits.share:.1%} of applicants, against "
        f"{hits.usual_share:.1%} in the baseline. Check the columns that it reads."
    )
    return Alert(check="rule", subject=hits.name, message=message)
