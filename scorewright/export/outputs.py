"""What follows from a score under a card's policy, as steps that any format can write."""

import polars as pl

from scorewright.core.strategy.policy import Policy, Threshold

# From each lowest score, the value. The first step has no lowest score.
Steps = list[tuple[int | None, str | float | None]]


def policy_steps(policy: Policy, cutoff: Threshold | None) -> dict[str, Steps]:
    """`grade`, `decision`, `limit` and `price` for those whom `cutoff` applies to."""
    own = () if cutoff is None else (cutoff.model_copy(update={"when": None}),)
    bounds = (bound for c in own for bound in (c.declines_below, c.approve_from))
    edges = sorted({*policy.grade_cuts, *bounds})
    scores = pl.DataFrame({"score": [min(edges, default=1) - 1, *edges]})
    given = (
        policy.model_copy(update={"cutoffs": own, "rules": ()}).apply(scores, scores).drop("score")
    )
    return {
        name: [
            (lowest, value)
            for place, (lowest, value) in enumerate(zip([None, *edges], values, strict=True))
            if not place or value != values[place - 1]
        ]
        for name, values in given.to_dict(as_series=False).items()
    }
