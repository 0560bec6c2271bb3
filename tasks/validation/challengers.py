"""Fit the challengers on development, and compare them with the card on the same holdouts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from scorewright.core.evaluation.challengers import (
    ChallengerModels,
    ChallengerResults,
    ModelRanking,
    fit_challengers,
)
from scorewright.core.evaluation.decision_tree import cost_of_a_bad
from scorewright.core.evaluation.ranking import compare, ranking
from scorewright.core.evaluation.samples import HOLDOUTS, SampleName
from scorewright.core.evaluation.tally import Tally
from scorewright.core.fitting.results import Fit
from scorewright.core.values.columns import by_name
from scorewright.runtime.step import step
from scorewright.settings.report import Challengers
from scorewright.storage.table import Table
from scorewright.tasks.sample.subsample import drawn, features_of


@step("Fit the challengers")
def challenge_card(
    out: Path,
    fit: Fit,
    sample: Table,
    features: Table,
    specials: Mapping[str, Sequence[float]],
    settings: Challengers,
    seed: int,
) -> ChallengerResults:
    """A pruned decision tree and gradient boosting, on a stated sample of large data."""
    labelled = sample.read(["case_no", "id", "month", "weight", "label", "split"])
    labelled = labelled.filter(pl.col("weight") > 0)
    parts = [
        drawn(labelled.filter(split=s), settings.rows, seed) for s in ("development", *HOLDOUTS)
    ]
    names = _columns(fit, settings.columns)
    frame = features_of(pl.concat(parts), features, names)
    starts = np.cumsum([0, *(part.height for part in parts)]).tolist()
    frames = [frame.slice(start, part.height) for start, part in zip(starts, parts, strict=False)]
    models = _fit(frames[0], parts[0], specials, settings)
    rankings = tuple(
        found
        for name, cases, held in zip(HOLDOUTS, parts[1:], frames[1:], strict=True)
        if models and cases.height
        for found in _rankings(name, fit, models, cases, held)
    )
    return ChallengerResults(
        rows=parts[0].height,
        out_of=fit.rows,
        columns=len(names),
        tree=models.describe_tree() if models else None,
        rankings=rankings,
    )


def _columns(fit: Fit, most: int) -> list[str]:
    """All of the card's characteristics, then the strongest other candidates up to `most`."""
    others = [c for c in fit.candidates if c.fate not in ("selected", "forced_out", "unusable")]
    others.sort(key=lambda candidate: (-round(candidate.iv or 0.0, 10), by_name(candidate.name)))
    room = max(most - len(fit.card.names), 0)
    return sorted([*fit.card.names, *(candidate.name for candidate in others[:room])], key=by_name)


def _fit(
    frame: pl.DataFrame,
    cases: pl.DataFrame,
    specials: Mapping[str, Sequence[float]],
    settings: Challengers,
) -> ChallengerModels | None:
    bad, weights = cases["label"].to_numpy() == 1, cases["weight"].to_numpy()
    if bad.all() or not bad.any():
        return None
    bad_rate = float(np.average(bad, weights=weights))
    cost = cost_of_a_bad(bad_rate, settings.bad_prior, settings.missed_bad_cost)
    codes = {name: specials[name] for name in frame.columns if name in specials}
    return fit_challengers(frame, bad, weights, codes, cost, settings.tree_depth)


def _rankings(
    sample: SampleName, fit: Fit, models: ChallengerModels, cases: pl.DataFrame, frame: pl.DataFrame
) -> list[ModelRanking]:
    labels, weights = cases["label"].to_numpy(), cases["weight"].to_numpy()
    own = fit.card.score(frame)["score"].to_numpy()
    return [
        ModelRanking(
            model=model,
            sample=sample,
            ranking=ranking(Tally.of_rows(scores, labels, weights)),
            against_card=None if scores is own else compare(scores, own, labels, weights),
        )
        for model, scores in {"The card": own, **models.scores(frame)}.items()
    ]
