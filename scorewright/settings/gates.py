"""What a card must reach before it may go live: the `[gates]` table, and the checks against it."""

from collections.abc import Iterator, Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from scorewright.core.evaluation.ranking import Ranking
from scorewright.core.evaluation.samples import HOLDOUTS, SAMPLE_NAMES, SampleName
from scorewright.core.evaluation.validation import GateResult
from scorewright.core.fitting.options import Share
from scorewright.core.value import Value
from scorewright.settings.sample import Kind

# An application form tells far less than an account's own conduct, so less is believable of it.
_MAX_GINI = {"application": 0.90, "other": 0.97}
_SUSPECT_KS = {"application": 0.60, "other": 0.75}


class Gates(Value):
    """Shares, not percentages. The limits left unset depend on the kind of card."""

    min_gini: Share = 0.40
    min_ks: Share = 0.30
    max_gini: float | None = Field(None, gt=0, le=1)
    max_gini_fall: Share = 0.10
    suspect_ks: Share | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.max_gini is not None and self.max_gini <= self.min_gini:
            raise ValueError("max_gini must be above min_gini")
        return self


def check_gates(
    gates: Gates, kind: Kind, metrics: Mapping[SampleName, Ranking]
) -> tuple[GateResult, ...]:
    ceiling = gates.max_gini or _MAX_GINI.get(kind, _MAX_GINI["other"])
    floors = [
        result
        for sample in HOLDOUTS
        for result in (
            _check(metrics, sample, "Gini", "at least", gates.min_gini),
            _check(metrics, sample, "KS", "at least", gates.min_ks),
        )
    ]
    # A leak shows wherever the card was learned, and a small holdout can top any limit by chance.
    return *floors, _check(metrics, "development", "Gini", "at most", ceiling)


def ranking_warnings(
    gates: Gates, kind: Kind, metrics: Mapping[SampleName, Ranking]
) -> Iterator[str]:
    learned = metrics["development"].gini
    for sample in HOLDOUTS:
        found, name = metrics[sample], SAMPLE_NAMES[sample].lower()
        if found.gini is None:
            if found.rows:
                yield f"The {name} sample lacks goods or bads, so its gates are not assessed."
        elif found.gini < 0:
            yield f"The score ranks the wrong way round in the {name} sample."
        elif learned and found.gini < learned * (1 - gates.max_gini_fall):
            yield (
                f"Gini falls by {1 - found.gini / learned:.0%} of its value, from {learned:.1%} in "
                f"development to {found.gini:.1%} in the {name} sample."
            )
    suspect = gates.suspect_ks
    if suspect is None:
        suspect = _SUSPECT_KS.get(kind, _SUSPECT_KS["other"])
    highest = max(found.ks or 0.0 for found in metrics.values())
    if highest > suspect:
        yield (
            f"KS reaches {highest:.1%}. Above {suspect:.0%} is rare for this kind of card: check "
            "that no characteristic was recorded after the decision."
        )


def _check(
    metrics: Mapping[SampleName, Ranking],
    sample: SampleName,
    measure: Literal["Gini", "KS"],
    bound: Literal["at least", "at most"],
    limit: float,
) -> GateResult:
    found = metrics[sample]
    value, interval = (
        (found.gini, found.gini_interval) if measure == "Gini" else (found.ks, found.ks_interval)
    )
    outcome: Literal["passed", "failed", "not assessed"] = "not assessed"
    if value is not None:
        # Rounded, so that a value exactly on its limit is not failed by the last bit.
        margin = round(value - limit, 12)
        outcome = "passed" if (margin >= 0 if bound == "at least" else margin <= 0) else "failed"
    return GateResult(
        sample=sample,
        measure=measure,
        bound=bound,
        limit=limit,
        value=value,
        interval=interval,
        outcome=outcome,
    )
