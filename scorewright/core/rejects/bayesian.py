"""Bayesian evaluation (Kozodoi et al., 2024): metrics on all applicants, under a prior."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from scorewright.core.errors import InputError
from scorewright.core.evaluation.ranking import Interval, auc
from scorewright.core.evaluation.tally import Tally, sum_by
from scorewright.core.rejects.applicants import InferenceSample
from scorewright.core.rejects.fixed_bins import FixedBins
from scorewright.core.rejects.methods import checked_pds
from scorewright.core.rejects.shares import Positions
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats, checked_labels, checked_weights, weighted_mean

FEWEST_DRAWS, MOST_DRAWS = 100, 10_000
PRECISION = 0.0005  # the standard error of each mean, at which drawing stops


class PosteriorSummary(Value):
    """A metric's mean, and its range from 2.5% to 97.5% of the draws."""

    mean: float
    interval: Interval

    @classmethod
    def of(cls, draws: Floats) -> Self:
        low, high = np.quantile(draws, [0.025, 0.975]).tolist()
        return cls(mean=draws.mean(), interval=(low, high))


class Bayesian(Value):
    draws: int
    auc: PosteriorSummary
    brier: PosteriorSummary
    auc_gain: PosteriorSummary  # over the first candidate, draw by draw


def bayesian_evaluation(
    candidates: Mapping[str, ArrayLike],
    labels: ArrayLike,
    priors: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    seed: int = 0,
) -> dict[str, Bayesian]:
    """Each candidate's PDs, measured on the same draws of the rejects' outcomes from `priors`.

    Every array has a value for each applicant; an accept's prior is ignored.
    """
    label = checked_labels(labels)
    weight, rejected = checked_weights(weights, len(label)), np.isnan(label)
    if not (weight[label == 0].any() and weight[label == 1].any()):
        raise InputError("Bayesian evaluation needs both goods and bads among the accepts.")
    prior = checked_pds(np.asarray(priors, dtype=np.float64)[rejected])
    pools = [_Pool.of(checked_pds(pds), label, weight) for pds in candidates.values()]
    generator, own = np.random.default_rng(seed % 2**64), weight[rejected]
    draws: list[list[tuple[float, float]]] = []
    while len(draws) < MOST_DRAWS:
        for _ in range(FEWEST_DRAWS):
            bad = np.flatnonzero(generator.random(len(prior)) < prior)
            draws.append([pool.metrics(bad, own[bad]) for pool in pools])
        if np.std(draws, axis=0, ddof=1).max() / np.sqrt(len(draws)) < PRECISION:
            break
    aucs, briers = np.transpose(draws)
    return {
        name: Bayesian(
            draws=len(draws),
            auc=PosteriorSummary.of(area),
            brier=PosteriorSummary.of(brier),
            auc_gain=PosteriorSummary.of(area - aucs[0]),
        )
        for name, area, brier in zip(candidates, aucs, briers, strict=True)
    }


@dataclass(frozen=True)
class _Pool:
    """One candidate's tally with every reject as a good, and each reject's place in it."""

    tally: Tally
    levels: Positions

    @classmethod
    def of(cls, pds: Floats, labels: Floats, weights: Floats) -> Self:
        tally = Tally.of_rows(-pds, np.nan_to_num(labels), weights)
        levels = np.searchsorted(tally.scores, -pds[np.isnan(labels)])
        return cls(tally, np.minimum(levels, len(tally.scores) - 1))

    def metrics(self, bad: Positions, weights: Floats) -> tuple[float, float]:
        """AUC and Brier score, if these rejects are the bad ones."""
        moved, pds = sum_by(self.levels[bad], weights, len(self.tally.scores)), -self.tally.scores
        tally = replace(self.tally, goods=self.tally.goods - moved, bads=self.tally.bads + moved)
        squares = (tally.goods * pds**2 + tally.bads * (1 - pds) ** 2).sum()
        return auc(tally) or 0.0, float(squares / tally.totals.sum())


def prior_pds(development: InferenceSample, holdout: InferenceSample, uplift: float) -> Floats:
    """A prior that no candidate made: the old score's PD, calibrated on accepts, with an uplift.

    Without an old score, the accepts' bad rate takes the place of its PD.
    """
    bad_rate = weighted_mean(development.labels, development.accept_weights) or 0.0
    pds = np.full(len(holdout.labels), bad_rate)
    old = np.r_[holdout.old_scores, development.old_scores]
    scored = ~np.isnan(old)
    labels = np.r_[pds * np.nan, development.labels][scored]
    weights = np.r_[holdout.weights, development.weights][scored]
    if weights[labels == 0].any() and weights[labels == 1].any() and old[scored].std() > 0:
        steps = np.linspace(-4, 4, 256)
        standard = (old[scored] - old[scored].mean()) / old[scored].std()
        cells = np.searchsorted(steps[:-1], standard).astype(np.uint8)
        model = FixedBins(len(cells), ("old score",), (cells,), (steps,))
        held = scored[: len(pds)]
        pds[held] = model.pds(model.fit(labels, weights))[: held.sum()]
    return np.asarray(np.minimum(uplift * pds, 1))
