"""From features and labels to a card: bin, screen, select, fit and scale."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from scorewright.core.binning.merging import bin_columns
from scorewright.core.binning.prebins import Prebinned, Specials, prebin, require_known
from scorewright.core.binning.sample import Sample, labelled_weights
from scorewright.core.card.card import Card
from scorewright.core.card.scaling import Scaling, whole_points
from scorewright.core.errors import InputError
from scorewright.core.fitting.candidates import candidates
from scorewright.core.fitting.logistic import summarise
from scorewright.core.fitting.model import Model, fit_model, with_regression
from scorewright.core.fitting.options import CardOptions, Method
from scorewright.core.fitting.order import group_numbers, shuffled
from scorewright.core.fitting.results import Fit, MethodTrial
from scorewright.core.fitting.screening import screen_stability
from scorewright.core.fitting.shortlist import shortlist
from scorewright.core.fitting.trial import try_methods
from scorewright.core.threads import single_threaded
from scorewright.core.values.columns import by_name
from scorewright.core.values.weights import checked_labels, checked_weights

__all__ = ["Fit", "fit_card", "fit_prebinned"]


def fit_card(
    features: pl.DataFrame,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    options: CardOptions | None = None,
    *,
    specials: Specials | None = None,
    later: pl.DataFrame | None = None,
    groups: ArrayLike | None = None,
    seed: int = 0,
) -> Fit:
    """Fit a card on labels of 1 (bad) and 0 (good). Rows with a null label are left out.

    `later` holds the out-of-time features, for stability screening. Rows that share a value of
    `groups`, such as one customer's, stay in one fold of the cross-validation.
    """
    outcome = checked_labels(labels, features.height)
    weight = checked_weights(weights, features.height)
    table = prebin(features, labelled_weights(outcome, weight), options, specials)
    return fit_prebinned(table, outcome, weight, options, later=later, groups=groups, seed=seed)


def fit_prebinned(
    table: Prebinned,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    options: CardOptions | None = None,
    *,
    later: pl.DataFrame | Prebinned | None = None,
    later_weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    seed: int = 0,
) -> Fit:
    """As `fit_card`, from the result of `prebin` or `hold_bins`, whose bin rules it follows.

    Here a label may also be a share: 0.3 makes 30% of the row's weight bad and the rest good.
    """
    options = options or CardOptions()
    _check_names(table, options)
    outcome = checked_labels(labels, table.rows, shares=True)
    weight = labelled_weights(outcome, checked_weights(weights, table.rows))
    group = group_numbers(groups, table.rows)
    wanted = replace(table, columns=tuple(c for c in table.columns if c.overrides.force != "out"))
    rows = shuffled(wanted, outcome, weight, group, seed)
    sample = Sample.of(wanted.take(rows), outcome[rows], weight[rows])
    with single_threaded():
        binnings = bin_columns(sample)
        max_psi = options.screening.max_psi
        psis, unstable = screen_stability(binnings, sample, later, later_weights, max_psi)
        method, trial = options.method, None
        if method == "auto":
            trial = try_methods(sample, group[rows], unstable, options)
            method = "joint" if trial and trial.joint_wins else "woe"
        short = shortlist(sample, binnings, unstable, options, method)
        model = fit_model(short, options.selection, method)
        model = with_regression(model, sample, options.selection)
        regression, *second = (summarise(design, point) for design, point in model.stages)
    unlabelled = int(np.isnan(outcome).sum())
    return Fit(
        card=_card(model, sample, options.scaling),
        method=model.method,
        method_reason=_method_reason(method, model, trial, options),
        trial=trial,
        candidates=candidates(table, short, model, psis, options),
        regression=regression,
        second_stage=second[0] if second else None,
        rows=len(rows),
        unlabelled_rows=unlabelled,
        weightless_rows=table.rows - unlabelled - len(rows),
    )


def _check_names(table: Prebinned, options: CardOptions) -> None:
    selection = options.selection
    forced = [column.name for column in table.columns if column.overrides.force == "in"]
    if selection.max_characteristics and len(forced) > selection.max_characteristics:
        raise InputError(f"{len(forced)} characteristics are forced in: raise max_characteristics.")
    if not any(column.held for column in table.columns):
        named = [name for block in (*selection.blocks, selection.second_stage) for name in block]
        require_known(named, [*(column.name for column in table.columns), *table.unusable])


def _card(model: Model, sample: Sample, scaling: Scaling) -> Card:
    """The intercept is shared out evenly, and each bin's points are rounded once."""
    share = (scaling.offset - scaling.factor * model.intercept) / len(model.effects)
    characteristics = []
    for name in sorted(model.effects, key=lambda name: (-model.binnings[name].iv, by_name(name))):
        points = whole_points(share + scaling.factor * model.effects[name])
        characteristics.append(model.binnings[name].characteristic(points, sample.mean_weight))
    return Card(scaling=scaling, characteristics=tuple(characteristics))


def _method_reason(
    wanted: Method, model: Model, trial: MethodTrial | None, options: CardOptions
) -> str:
    if model.method != wanted:
        return "The joint method found no effect that stands out from noise."
    if options.method != "auto":
        return "Chosen in the settings."
    if trial is None:
        return "The sample is too small to cross-validate the two methods."
    return (
        f"In {trial.folds}-fold cross-validation on {trial.rows:,} development rows, the Gini was "
        f"{trial.joint_gini:.4f} for joint and {trial.woe_gini:.4f} for woe. "
        f"Joint must lead by more than the standard error, {trial.standard_error:.4f}."
    )
