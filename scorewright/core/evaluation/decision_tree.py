"""A classification tree, grown by scikit-learn and pruned on misclassification cost."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewright.core.evaluation.samples import FEWEST_SHOWN
from scorewright.core.evaluation.tally import sum_by
from scorewright.core.values.weights import Floats

Matrix = NDArray[np.float32]

FOLDS = 5
# Each split must cut the cost by this share of the root's. Strictest first, so ties go to it.
COMPLEXITIES = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


@dataclass(frozen=True)
class TreeSplit:
    """Rows at or below the threshold go left."""

    column: int
    threshold: float
    missing_go_left: bool
    gain: float
    left: "Node"
    right: "Node"

    def goes_left(self, values: Matrix) -> NDArray[np.bool_]:
        return np.where(np.isnan(values), self.missing_go_left, values <= self.threshold)


@dataclass(frozen=True)
class Node:
    """`goods` and `bads` are the sample's own weights; `bad_cost` is what a bad counts for."""

    rows: int
    goods: float
    bads: float
    bad_cost: float
    split: TreeSplit | None = None

    @property
    def bad_rate(self) -> float:
        return self.bads / (self.goods + self.bads)

    @property
    def declines(self) -> bool:
        return self.bads * self.bad_cost > self.goods * (1 + 1e-12)

    @property
    def leaves(self) -> list["Node"]:
        return [self] if self.split is None else self.split.left.leaves + self.split.right.leaves

    @property
    def cost(self) -> float:
        return sum(min(leaf.goods, leaf.bads * leaf.bad_cost) for leaf in self.leaves)

    def leaf_of(self, matrix: Matrix) -> NDArray[np.intp]:
        """Each row's position in `leaves`."""
        if (split := self.split) is None:
            return np.zeros(len(matrix), dtype=np.intp)
        right = split.right.leaf_of(matrix) + len(split.left.leaves)
        return np.where(split.goes_left(matrix[:, split.column]), split.left.leaf_of(matrix), right)

    def bad_rates(self, matrix: Matrix) -> Floats:
        return np.array([leaf.bad_rate for leaf in self.leaves])[self.leaf_of(matrix)]


def cost_of_a_bad(bad_rate: float, bad_prior: float | None, missed_bad_cost: float | None) -> float:
    """What priors and losses multiply a bad's weight by, a good's staying as it is."""
    if bad_prior is None:
        bad_prior = 0.5 if missed_bad_cost is None else bad_rate
    return (missed_bad_cost or 1.0) * (bad_prior / bad_rate) / ((1 - bad_prior) / (1 - bad_rate))


def fit_tree(
    matrix: Matrix, bad: NDArray[np.bool_], weights: Floats, bad_cost: float, depth: int
) -> tuple[Node, float]:
    """The tree pruned at the complexity of lowest cross-validated cost, and that complexity."""
    folds = np.empty(len(bad), dtype=np.intp)
    folds[np.argsort(bad, kind="stable")] = np.arange(len(bad)) % FOLDS
    costs = np.zeros(len(COMPLEXITIES))
    for fold in np.unique(folds):
        training, held = folds != fold, folds == fold
        grown = grow(matrix[training], bad[training], weights[training], bad_cost, depth)
        tried = np.asfortranarray(matrix[held]), bad[held], weights[held]
        costs += [_cost_on(prune(grown, complexity), *tried) for complexity in COMPLEXITIES]
    best = COMPLEXITIES[int(np.argmin((costs / weights.sum()).round(12)))]
    return prune(grow(matrix, bad, weights, bad_cost, depth), best), best


def grow(
    matrix: Matrix, bad: NDArray[np.bool_], weights: Floats, bad_cost: float, depth: int
) -> Node:
    """CART: each split is the one of highest Gini gain."""
    from sklearn.tree import DecisionTreeClassifier

    costed = np.where(bad, bad_cost, 1.0) * weights
    model = DecisionTreeClassifier(
        max_depth=depth, min_samples_leaf=max(FEWEST_SHOWN, len(bad) // 200), random_state=0
    )
    # Whole multiples of a power of two add up exactly, so equal gains tie at any scale of weights.
    tree: Any = model.fit(matrix, bad, np.ceil(costed / costed.mean() * 2**16 - 0.25)).tree_
    leaf = model.apply(matrix)
    rows = np.bincount(leaf, minlength=tree.node_count)
    goods, bads = (sum_by(leaf, weights * of, tree.node_count) for of in (~bad, bad))

    def node(at: int) -> Node:
        children = [tree.children_left[at], tree.children_right[at]]
        if children[0] < 0:
            return Node(int(rows[at]), float(goods[at]), float(bads[at]), bad_cost)
        left, right = map(node, children)
        sizes = tree.weighted_n_node_samples[children]
        gain = float(tree.impurity[at] - np.average(tree.impurity[children], weights=sizes))
        rule = int(tree.feature[at]), float(tree.threshold[at]), bool(tree.missing_go_to_left[at])
        sums = left.rows + right.rows, left.goods + right.goods, left.bads + right.bads
        return Node(*sums, bad_cost, TreeSplit(*rule, gain, left, right))

    return node(0)


def prune(root: Node, complexity: float) -> Node:
    """Keep a subtree only if each of its splits saves `complexity` x the root's cost."""
    price = complexity * replace(root, split=None).cost

    def pruned(node: Node) -> Node:
        if (split := node.split) is None:
            return node
        branches = replace(split, left=pruned(split.left), right=pruned(split.right))
        subtree, leaf = replace(node, split=branches), replace(node, split=None)
        saving, splits = leaf.cost - subtree.cost, len(subtree.leaves) - 1
        return subtree if saving > 0 and saving >= price * splits * (1 - 1e-9) else leaf

    return pruned(root)


def _cost_on(tree: Node, matrix: Matrix, bad: NDArray[np.bool_], weights: Floats) -> float:
    declined = np.array([leaf.declines for leaf in tree.leaves])[tree.leaf_of(matrix)]
    return float(weights[declined & ~bad].sum() + tree.bad_cost * weights[~declined & bad].sum())
