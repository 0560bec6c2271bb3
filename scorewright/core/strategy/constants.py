"""The values that a policy's conditions name."""

from scorewright.core.predicates import Among, Comparison, Constant, leaves
from scorewright.core.strategy.policy import Policy


def segment_constants(policy: Policy) -> dict[str, list[Constant]]:
    """By column. A column that is only asked whether it is missing has none."""
    found: dict[str, list[Constant]] = {name: [] for name in policy.columns}
    for leaf in (leaf for cutoff in policy.cutoffs if cutoff.when for leaf in leaves(cutoff.when)):
        if isinstance(leaf, Comparison | Among):
            found[leaf.column] += leaf.values if isinstance(leaf, Among) else [leaf.value]
    return found
