"""Learn the average points that adverse-action reasons are measured from."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from scorewright.core.card.card import BinnedRows, Card, scores_of
from scorewright.core.card.outputs import ranked_reasons
from scorewright.core.card.reasons import Reasons, average_points, reasons_of
from scorewright.core.errors import suggestion
from scorewright.core.evaluation.tally import sum_by
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats
from scorewright.report.blocks import Section
from scorewright.report.development.reasons import reasons_section
from scorewright.runtime.step import step
from scorewright.settings import reasons as options
from scorewright.storage.table import Table
from scorewright.tasks.sample.undersampling import UNDERSAMPLED


class LearnedReasons(Value):
    """`card` is the given one, with reasons for each of its parts."""

    card: Card
    warnings: tuple[str, ...]
    section: Section


@step("Learn the reasons")
def learn_reasons(
    out: Path,
    card: Card,
    sample: Table,
    features: Table,
    settings: options.ReasonSettings,
    cutoff: float | None,
) -> LearnedReasons:
    """From the development sample's applicants, rejects included. `cutoff` earns an approval."""
    cases = sample.read(["period_split", "exclusion", "weight"])
    # The weights of the kept goods already stand in for the undersampled ones.
    counted = cases["period_split"].eq_missing("development") & (cases["weight"] > 0)
    counted &= cases["exclusion"].ne_missing(UNDERSAMPLED)
    inputs = features.read(list(card.columns)).filter(counted)
    weights = cases["weight"].filter(counted).to_numpy()
    warnings, parts = _misspelt(settings, features.dtypes.names()), []
    near = None
    if cutoff is not None and settings.method == "near_cutoff":
        near = cutoff, cutoff + (settings.within or card.scaling.pdo)
    placed = card.place(inputs)
    for each in placed:
        if not weights[each.rows].any():
            # A fallback has no applicants of its own until it is needed for all of them.
            each = BinnedRows(each.title, each.card, slice(None), each.card.assign(inputs))
        reasons = _learn(each, weights[each.rows], near, settings)
        parts.append(each.card.model_copy(update={"reasons": reasons}))
        if near and reasons.method != "near_cutoff":
            warnings.append(
                f"No development applicant scores from {near[0]:g} to {near[1]:g}"
                f"{each.title and f' on the card {each.title}'}, so reasons compare "
                "with all applicants, and a decline may get none. Raise [reasons] within."
            )
    card = card.with_parts(parts)
    if settings.wording and (unworded := [n for n in card.names if n not in settings.wording]):
        warnings.append(f"[reasons.wording] has no words for {', '.join(unworded)}.")

    worded = [each._replace(card=part) for each, part in zip(placed, parts, strict=True)]
    given = ranked_reasons(worded).with_columns(weight=pl.Series(weights))
    below = given if cutoff is None else given.filter(scores_of(placed)["score"] < cutoff)
    near = near if any(reasons_of(part).method == "near_cutoff" for part in parts) else None
    section = reasons_section(card, near, below, cutoff)
    return LearnedReasons(card=card, warnings=tuple(warnings), section=section)


def _learn(
    placed: BinnedRows,
    weights: Floats,
    near: tuple[float, float] | None,
    settings: options.ReasonSettings,
) -> Reasons:
    card, assigned = placed.card, placed.assigned
    scores = card.score_assigned(assigned)["score"].to_numpy()
    inside = weights * ((scores >= near[0]) & (scores <= near[1])) if near else weights * 0
    group = inside if inside.any() else weights
    by_bin = {c.name: sum_by(assigned[c.name], group, len(c.bins)) for c in card.characteristics}
    return Reasons(
        method="near_cutoff" if inside.any() else "all_applicants",
        reference=average_points(card.characteristics, by_bin),
        wording={name: words for name, words in settings.wording.items() if name in card.names},
        missing={name: words for name, words in settings.missing.items() if name in card.names},
    )


def _misspelt(settings: options.ReasonSettings, candidates: Sequence[str]) -> list[str]:
    return [
        f"[reasons] words '{name}', which is not a candidate.{suggestion(name, candidates)}"
        for name in settings.wording | settings.missing
        if name not in candidates
    ]
