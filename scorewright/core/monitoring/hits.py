"""How many applicants each reject rule and exclusion hits, which no characteristic need show."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl

from scorewright.core.evaluation.stability import INVESTIGATE_FROM
from scorewright.core.monitoring.alerts import FAMILY_CHANCE, Alert, Verdict
from scorewright.core.monitoring.distribution import BinDistribution
from scorewright.core.value import Value

# A rare rule can double and leave the PSI far below its limit.
LARGE_RATIO = 2
NEARLY_ALL = 0.9

# By name: the weight that is hit, and then the rest.
HitDistributions = Mapping[str, BinDistribution]


class HitRate(Value):
    name: str
    share: float
    usual_share: float
    has_moved: bool

    @property
    def takes_nearly_all(self) -> bool:
        return self.has_moved and self.share >= NEARLY_ALL and self.usual_share < 1 / 2


def rule_distributions(rows: pl.DataFrame, names: Iterable[str]) -> dict[str, BinDistribution]:
    """The weight that each rule hits. Only the first rule that a row meets counts."""
    if "rule" not in rows.columns:
        return {}
    weights = rows["weight"].to_numpy()
    spared = {name: rows["rule"].ne_missing(name).to_numpy().astype(np.uint8) for name in names}
    return {name: BinDistribution.of(codes, 2, weights) for name, codes in spared.items()}


def exclusion_distributions(
    excluded: Mapping[str, int], scored: int, names: Iterable[str]
) -> dict[str, BinDistribution]:
    counts = {name: excluded.get(name, 0) for name in names}
    total = scored + sum(counts.values())
    return {
        name: BinDistribution(weights=(hit, total - hit), size=total)
        for name, hit in counts.items()
    }


def usual_exclusions(
    months: Sequence[Mapping[str | None, int]], names: Sequence[str]
) -> dict[str, BinDistribution]:
    """The steady exclusions' baseline, from each month's count by reason (None: scored)."""

    def distributions(counts: Mapping[Any, int]) -> dict[str, BinDistribution]:
        return exclusion_distributions(counts, counts.get(None, 0), names)

    whole = distributions(sum(map(Counter, months), Counter()))
    hits = (each for counts in months for each in hits_against(whole, distributions(counts)))
    unusual = Counter(each.name for each in hits if each.has_moved)
    return {name: each for name, each in whole.items() if unusual[name] <= len(months) / 4}


def hits_against(baseline: HitDistributions, month: HitDistributions) -> Iterator[HitRate]:
    for name, now in month.items():
        if test := now.against(baseline[name]):
            share, usual = now.shares[0], baseline[name].shares[0]
            low, high = sorted((share, usual))
            large = test.psi >= INVESTIGATE_FROM or high >= LARGE_RATIO * low
            moved = bool(large and _chance(baseline[name], now) < FAMILY_CHANCE / len(baseline))
            yield HitRate(name=name, share=share, usual_share=usual, has_moved=moved)


def _chance(before: BinDistribution, now: BinDistribution) -> float:
    """The exact binomial p-value for equal hit rates. A chi-square fails on so few hits."""
    from scipy.special import bdtr

    earlier, later = (round(each.shares[0] * each.size) for each in (before, now))
    hits, part = earlier + later, now.size / (before.size + now.size)
    return 2 * float(min(bdtr(later, hits, part), bdtr(earlier, hits, 1 - part)))


def hit_alerts(kind: Literal["rule", "exclusion"], found: Sequence[HitRate]) -> Iterator[Alert]:
    """A rule that hits nearly everyone leaves none for the others, so only it is reported."""
    broken = [hits for hits in found if hits.takes_nearly_all]
    for hits in broken or (hits for hits in found if hits.has_moved):
        message = (
            f"The {kind} '{hits.name}' hits {hits.share:.1%} of applicants, against "
            f"{hits.usual_share:.1%} in the baseline. Check the columns that it reads."
        )
        calls_for: Verdict = "fix" if broken else "watch"
        yield Alert(check=kind, subject=hits.name, message=message, calls_for=calls_for)
