"""What a lender does with a score: the grades, cut-offs and terms stored with a card."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, NonNegativeFloat, model_validator

from scorewright.core.card.predicates import Predicate, columns_read, first_match, is_missing
from scorewright.core.value import Value
from scorewright.core.values.columns import Kind

DECISIONS = DECLINE, REFER, APPROVE = "decline", "refer", "approve"
OUTPUTS = ("grade", "decision", "limit", "price", "rule")
# The reason for an applicant who is referred for having no value at all.
NO_DATA = "No information on the applicant"


class Grade(Value):
    """Scores from `lowest_score` up to the next safer grade's. The riskiest has no lowest score.

    `pd` is the master scale's own figure for the grade, where the lender gave one.
    """

    name: str
    lowest_score: int | None
    pd: float | None = Field(None, gt=0, lt=1)
    limit: NonNegativeFloat | None = None
    price: float | None = None


class Threshold(Value):
    """Approve at `approve_from` and above. Below it, refer from `refer_from`; decline the rest."""

    segment: str
    when: Predicate | None = None
    approve_from: int
    refer_from: int | None = None

    @property
    def declines_below(self) -> int:
        return self.approve_from if self.refer_from is None else self.refer_from

    @model_validator(mode="after")
    def _refers_below_approval(self) -> Self:
        if self.declines_below > self.approve_from:
            raise ValueError("refer_from must not be above approve_from")
        return self


class RejectRule(Value):
    """Declines whoever meets it, whatever the score. Its name is the reason that they are given."""

    name: str = Field(min_length=1)
    when: Predicate
    # The data sources that it reads. While one is down, the rule is suspended.
    sources: tuple[str, ...] = ()


class Policy(Value):
    """Grades run from the safest. An applicant takes the first cut-off whose `when` is true.

    The last cut-off has no `when`, so nobody is left without one.
    """

    grades: tuple[Grade, ...] = ()
    cutoffs: tuple[Threshold, ...] = ()
    rules: tuple[RejectRule, ...] = ()

    @model_validator(mode="after")
    def _covers_everyone_once(self) -> Self:
        floors = [grade.lowest_score for grade in self.grades]
        if floors and (floors[-1] is not None or None in floors[:-1]):
            raise ValueError("every grade but the last needs a lowest_score, and the last has none")
        if any(safer < riskier for safer, riskier in pairwise(self.grade_cuts[::-1])):
            raise ValueError("grades must run from the highest scores to the lowest")
        if len({grade.name for grade in self.grades}) < len(self.grades):
            raise ValueError("two grades have the same name")
        if self.cutoffs and (self.cutoffs[-1].when or len(self._segments) < len(self.cutoffs) - 1):
            raise ValueError("every cut-off but the last needs a condition, and the last has none")
        if any(rule.name == NO_DATA for rule in self.rules):
            raise ValueError(f"no rule may be called '{NO_DATA}'")
        return self

    @property
    def decides(self) -> bool:
        return bool(self.cutoffs or self.rules)

    @property
    def grade_cuts(self) -> list[int]:
        """The scores at which the grade changes, rising."""
        return [g.lowest_score for g in reversed(self.grades) if g.lowest_score is not None]

    @property
    def columns(self) -> dict[str, Kind | None]:
        """What the cut-offs' conditions and the rules read."""
        return columns_read(*self.conditions)

    @property
    def conditions(self) -> list[Predicate]:
        return [*self._segments, *(rule.when for rule in self.rules)]

    @property
    def terms(self) -> list[str]:
        """Those of `limit` and `price` that some grade has."""
        return [
            t for t in ("limit", "price") if any(getattr(g, t) is not None for g in self.grades)
        ]

    @property
    def _segments(self) -> list[Predicate]:
        return [cutoff.when for cutoff in self.cutoffs if cutoff.when]

    def grade_of(self, scores: ArrayLike) -> NDArray[np.intp]:
        """Each score's position in `grades`."""
        cuts = self.grade_cuts
        return len(cuts) - np.asarray(np.searchsorted(cuts, np.asarray(scores), side="right"))

    def rule_of(self, frame: pl.DataFrame, no_data: pl.Series | None = None) -> pl.Series:
        """The name of the first rule that each row meets, or else `NO_DATA`, or null."""
        names = pl.Series("rule", [*(rule.name for rule in self.rules), None, NO_DATA], pl.String)
        rows = frame.height if no_data is None else len(no_data)
        whens = [rule.when for rule in self.rules]
        first = first_match(whens, frame) if whens else np.zeros(rows, np.intp)
        if no_data is not None:
            first += (first == len(whens)) & no_data.to_numpy()
        return names.gather(first)

    def apply(
        self, scored: pl.DataFrame, frame: pl.DataFrame, no_data: pl.Series | None = None
    ) -> pl.DataFrame:
        """`scored`, plus whichever of the `OUTPUTS` the policy gives.

        `frame` has the same rows, and the `columns`. A rule's decline comes first, then the
        referral of those with `no_data`, and then the score. Neither they nor anyone who is
        declined has a limit or price.
        """
        scores = scored["score"].to_numpy()
        grades, added = self.grade_of(scores), []
        decision = rule = pl.repeat(None, len(scores), dtype=pl.String, eager=True)
        if self.grades:
            added.append(pl.Series("grade", [grade.name for grade in self.grades]).gather(grades))
        if self.cutoffs:
            segment = first_match(self._segments, frame) if self._segments else 0
            edges = np.array([(c.declines_below, c.approve_from) for c in self.cutoffs]).T
            passed = np.add(*(scores >= edge[segment] for edge in edges), dtype=np.int8)
            decision = pl.Series(DECISIONS).gather(passed)
        if self.rules or (self.decides and no_data is not None and no_data.any()):
            rule = self.rule_of(frame, no_data)
            decision = decision.set(rule.is_not_null(), DECLINE).set(
                rule.eq_missing(NO_DATA), REFER
            )
        if self.decides:
            added.append(decision.alias("decision"))
        for term in self.terms:
            by_grade = pl.Series(term, [getattr(grade, term) for grade in self.grades], pl.Float64)
            no_offer = decision.eq_missing(DECLINE) | rule.is_not_null()
            added.append(by_grade.gather(grades).set(no_offer, None))
        return scored.with_columns(*added, *[rule] * bool(self.rules))


def has_no_data(characteristics: Iterable[pl.Series]) -> pl.Series:
    """For each row, whether all these columns are missing. It stops once no row can be."""
    columns = iter(characteristics)
    blank = is_missing(next(columns))
    while blank.any() and (column := next(columns, None)) is not None:
        blank &= is_missing(column)
    return blank
