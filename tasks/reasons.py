"""Learn the average points that adverse-action reasons are measured from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from scorewright.core.card import Card
from scorewright.core.errors import suggestion
from scorewright.core.evaluation.tally import sum_by
from scorewright.core.reasons import Reasons, average_points
from scorewright.core.value import Value
from scorewright.report.blocks import Section
from scorewright.report.sections.reasons import reasons_section
from scorewright.settings import reasons as options
from scorewright.storage.table import Table
from scorewright.tasks.step import step
from scorewright.tasks.undersampling import UNDERSAMPLED


class LearnedReasons(Value):
    reasons: Reasons
    warnings: tuple[str, ...]
    section: Section


@step("Learn the reasons")
def learn_reasons(
    out: Path,
    card: Card,
    sample: Table,
    features: Table,
    settings: options.Reasons,
    cutoff: float | None,
) -> LearnedReasons:
    """From the development sample's applicants, rejects included. `cutoff` earns an approval."""
    cases = sample.read(["period_split", "exclusion", "weight"])
    # The weights of the kept goods already stand in for the undersampled ones.
    counted = cases["period_split"].eq_missing("development") & (cases["weight"] > 0)
    counted &= cases["exclusion"].ne_missing(UNDERSAMPLED)
    assigned = card.assign(features.read(card.names).filter(counted))
    weights = cases["weight"].filter(counted).to_numpy()
    scores = card.score_assigned(assigned)["score"].to_numpy()

    warnings = _misspelt(settings, features.dtypes.names())
    group, near = weights, None
    if cutoff is not None and settings.method == "near_cutoff":
        top = cutoff + (settings.within or card.scaling.pdo)
        if (inside := (scores >= cutoff) & (scores <= top)).any():
            group, near = weights * inside, (cutoff, top)
        else:
            warnings.append(
                f"No development applicant scores from {cutoff:g} to {top:g}, so reasons compare "
                "with all applicants, and a decline may get none. Raise [reasons] within."
            )
    by_bin = {c.name: sum_by(assigned[c.name], group, len(c.bins)) for c in card.characteristics}
    reasons = Reasons(
        method="near_cutoff" if near else "all_applicants",
        reference=average_points(card.characteristics, by_bin),
        wording={name: words for name, words in settings.wording.items() if name in card.names},
        missing={name: words for name, words in settings.missing.items() if name in card.names},
    )
    if settings.wording and (unworded := [n for n in card.names if n not in settings.wording]):
        warnings.append(f"[reasons.wording] has no words for {', '.join(unworded)}.")
    judged = np.full(len(scores), True) if cutoff is None else scores < cutoff
    given = reasons.rank(card.characteristics, assigned).with_columns(weight=pl.Series(weights))
    section = reasons_section(card, reasons, near, given.filter(judged), cutoff)
    return LearnedReasons(reasons=reasons, warnings=tuple(warnings), section=section)


def _misspelt(settings: options.Reasons, candidates: Sequence[str]) -> list[str]:
    return [
        f"[reasons] words '{name}', which is not a candidate.{suggestion(name, candidates)}"
        for name in settings.wording | settings.missing
        if name not in candidates
    ]
