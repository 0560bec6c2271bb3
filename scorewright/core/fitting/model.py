"""Selection and fitting on a shortlist, by either method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorewright.core.binning.merging import Binning
from scorewright.core.binning.sample import Sample
from scorewright.core.fitting.joint import JointModel
from scorewright.core.fitting.logistic import Design, Point, maximise
from scorewright.core.fitting.options import Method, SelectionOptions
from scorewright.core.fitting.results import Verdicts
from scorewright.core.fitting.selection import Selection, select
from scorewright.core.fitting.shortlist import Shortlist
from scorewright.core.values.weights import Floats

# A jointly learned characteristic must move the log-odds by this much (a standard deviation).
_LEAST_EFFECT = 0.02


@dataclass(frozen=True)
class Model:
    """log-odds of bad = intercept - the sum of each characteristic's effect in the row's bin."""

    method: Method
    binnings: dict[str, Binning]
    effects: dict[str, Floats]
    intercept: float
    dropped: Verdicts
    stages: tuple[tuple[Design, Point], ...]

    def logits(self, sample: Sample) -> Floats:
        logits = np.full(sample.table.rows, self.intercept)
        for column in sample.table.columns:
            if column.name in self.effects:
                by_cell = self.effects[column.name][self.binnings[column.name].bin_of_cell]
                logits -= by_cell.take(column.cells)
        return logits


def fit_model(short: Shortlist, options: SelectionOptions, method: Method) -> Model:
    first = options
    if options.max_characteristics:
        reserved = len(set(short.forced) & set(options.second_stage))
        first = _capped(options, options.max_characteristics - reserved)
    names = [name for name in short.passed if name not in options.second_stage]
    fit = _fit_woe if method == "woe" else _fit_joint
    return _with_second_stage(fit(short, names, first), short, options)


def _fit_woe(short: Shortlist, names: list[str], options: SelectionOptions) -> Model:
    """An unpenalised logistic regression on the chosen characteristics' WOE."""
    woe = {name: short.binnings[name].woe for name in names}
    design = Design.of(short.sample, short.binnings, woe)
    chosen = _at_least_one(design, short.forced, options)
    design, point, effects = _regress(design, chosen, woe)
    intercept = float(point.coefficients[0])
    return Model("woe", short.binnings, effects, intercept, chosen.dropped, ((design, point),))


def _fit_joint(short: Shortlist, names: list[str], options: SelectionOptions) -> Model:
    """Bins and points learned together. The same selection then tests the learned shapes."""
    sample = short.sample
    noise_columns = sum(
        fate == "weak" and short.binnings[name].filled_bins > 1
        for name, (fate, _) in short.dropped.items()
    )
    joint = JointModel(sample, [short.binnings[name] for name in names], noise_columns)
    joint.learn_bins()
    sizes = {name: _deviation(joint.binnings[name], joint.bin_effects(name)) for name in names}
    least = 0 if options.method == "all" else min(_LEAST_EFFECT, max(sizes.values()))
    useful = [n for n in names if n in short.forced or sizes[n] >= max(least, 1e-9)]
    if not useful:
        return _fit_woe(short, names, options)
    design = Design.of(sample, joint.binnings, {name: joint.bin_effects(name) for name in useful})
    chosen = _at_least_one(design, short.forced, options)
    joint.keep(chosen.names)
    effects = {name: joint.bin_effects(name) for name in chosen.names}
    # Shrinkage is for the differences between bins: the level must match the sample exactly.
    level = maximise(replace(design.only(()), offset=joint.logits)).coefficients[0]
    flat: Verdicts = {
        name: ("not_selected", "Beside the others, next to nothing of its effect is left.")
        for name in names
        if name not in useful
    }
    binnings, dropped = short.binnings | joint.binnings, flat | chosen.dropped
    return Model("joint", binnings, effects, joint.intercept + float(level), dropped, ())


def with_regression(model: Model, sample: Sample, options: SelectionOptions) -> Model:
    """Add the regression on a joint card's own effects, where a slope of -1 means no shrinkage."""
    if model.method == "woe":
        return model
    first = {n: effect for n, effect in model.effects.items() if n not in options.second_stage}
    design = Design.of(sample, model.binnings, first)
    point = maximise(design, np.r_[model.intercept, -np.ones(len(first))])
    return replace(model, stages=((design, point), *model.stages))


def _with_second_stage(model: Model, short: Shortlist, options: SelectionOptions) -> Model:
    """Held-back characteristics explain what they can, with the first stage frozen as an offset."""
    woe = {name: short.binnings[name].woe for name in short.passed if name in options.second_stage}
    if not woe:
        return model
    first_stage = model.logits(short.sample)
    design = replace(Design.of(short.sample, short.binnings, woe), offset=first_stage)
    if options.max_characteristics:
        options = _capped(options, options.max_characteristics - len(model.effects))
    chosen = select(design, short.forced, options)
    design, point, effects = _regress(design, chosen, woe)
    return replace(
        model,
        effects=model.effects | effects,
        intercept=model.intercept + float(point.coefficients[0]),
        dropped=model.dropped | chosen.dropped,
        stages=(*model.stages, (design, point)),
    )


def _regress(
    design: Design, chosen: Selection, woe: dict[str, Floats]
) -> tuple[Design, Point, dict[str, Floats]]:
    design = design.only(chosen.names)
    point = maximise(design, chosen.coefficients)
    slopes = zip(design.names, point.coefficients[1:], strict=True)
    return design, point, {name: -slope * woe[name] for name, slope in slopes}


def _capped(options: SelectionOptions, room: int) -> SelectionOptions:
    return options.model_copy(update={"max_characteristics": max(room, 0)})


def _at_least_one(design: Design, forced: Sequence[str], options: SelectionOptions) -> Selection:
    chosen = select(design, forced, options)
    return chosen if chosen.names else select(design, design.names[:1], options)


def _deviation(binning: Binning, effects: Floats) -> float:
    sizes = binning.goods + binning.bads
    return float(np.sqrt(np.cov(effects, aweights=sizes, ddof=0)))
