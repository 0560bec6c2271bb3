"""Empirical-Bayes shrinkage of one column's noisy effects by cell.

A number's effect has a prior of a straight line plus a random walk along its cells; categories
are independent draws. The prior's size is unknown, so the estimate averages over `SIZES`, each
weighted by how well it explains this column and by how common it is among all the columns.
"""

import numpy as np

from scorewright.core.binning.prebins import Prebins
from scorewright.core.values.weights import Floats

# Prior standard deviations, in log-odds. The first says that the column is noise.
SIZES = np.array([0, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56])
EVEN = np.full(len(SIZES), 1 / len(SIZES))
# Pseudo-counts of columns at each size, centred on the sizes usual in credit data.
# A small sample cannot tell the first four apart, so an even start would shrink it to nothing.
_PSEUDO_COUNTS = np.array([0.5, 0.5, 0.5, 1, 3, 3, 1, 0.5])


def shrink(
    column: Prebins, observed: Floats, precision: Floats, size_prior: Floats
) -> tuple[Floats, Floats]:
    """Each cell's posterior mean effect, up to a constant, and the likelihood of each size."""
    ordinary = column.ordinary
    effect, likelihood = np.zeros(len(observed)), EVEN
    weight = precision[:ordinary]
    if not weight.any():
        return _independent(observed - np.average(observed, weights=precision), precision, EVEN)
    centred = observed - np.average(observed[:ordinary], weights=weight)
    if np.count_nonzero(weight) > 1:
        estimate = _along_cells if column.kind == "number" else _independent
        effect[:ordinary], likelihood = estimate(centred[:ordinary], weight, size_prior)
        effect[:ordinary] -= np.average(effect[:ordinary], weights=weight)
    # Missing values and special codes may matter greatly where the rest does not, or the reverse.
    exempt, against = centred[ordinary:], precision[ordinary:]
    pooled = column.rules.null_group and column.kind == "number" and against.any()
    if pooled:
        exempt, against = np.atleast_1d(np.average(exempt, weights=against)), against.sum()[None]
    against = against * weight.sum() / (against + weight.sum())
    effect[ordinary:] = _independent(exempt, against, EVEN)[0]
    return effect, likelihood


def noise_likelihood(information: float) -> Floats:
    """The likelihood of each size for a typical column in which the screens found nothing."""
    return np.asarray((1 + SIZES**2 * information / 2) ** -0.5)


def fit_size_prior(likelihoods: Floats) -> Floats:
    """The share of columns that has each size, by EM from one row of likelihoods a column."""
    size_prior = EVEN
    for _ in range(30):
        posterior = likelihoods * size_prior
        counts = _PSEUDO_COUNTS + (posterior / posterior.sum(axis=1, keepdims=True)).sum(axis=0)
        size_prior = counts / counts.sum()
    return size_prior


def _independent(observed: Floats, precision: Floats, size_prior: Floats) -> tuple[Floats, Floats]:
    gain, likelihood = _gains(precision, precision * observed**2, size_prior)
    return gain * precision * observed, likelihood


def _along_cells(observed: Floats, precision: Floats, size_prior: Floats) -> tuple[Floats, Floats]:
    # Half by weight and half by count, so that the rare values of a count stay apart.
    step = precision / precision.sum() + (precision > 0) / np.count_nonzero(precision)
    place = (np.cumsum(step) - step / 2) / 2
    prior = 6 * np.outer(place, place) + 3 * np.minimum.outer(place, place)
    root = np.sqrt(precision)
    # The level is the intercept's business, so it is projected out.
    whiten = np.diag(root) - np.outer(root, precision) / precision.sum()
    strengths, directions = np.linalg.eigh(whiten @ prior @ whiten.T)
    projected = directions.T @ (root * observed)
    gain, likelihood = _gains(np.maximum(strengths, 0), projected**2, size_prior)
    return prior @ (whiten.T @ (directions @ (gain * projected))), likelihood


def _gains(strengths: Floats, squares: Floats, size_prior: Floats) -> tuple[Floats, Floats]:
    """For independent signals of unit noise: the posterior mean of s^2 / (1 + s^2 x strength)."""
    variances = 1 + np.outer(SIZES**2, strengths)
    log_likelihood = -0.5 * (np.log(variances) + squares / variances).sum(axis=1)
    likelihood = np.exp(log_likelihood - log_likelihood.max())
    posterior = likelihood * size_prior / (likelihood @ size_prior)
    return (posterior * SIZES**2) @ (1 / variances), likelihood
