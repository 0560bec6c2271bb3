"""Set a card's grades and cut-offs, and show the committee what they do."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from scorewright.core.card.predicate_spelling import spelled_as_in
from scorewright.core.card.predicates import columns_read, matches
from scorewright.core.card.scaling import Scaling
from scorewright.core.errors import InputError
from scorewright.core.evaluation.ranking import compare
from scorewright.core.evaluation.samples import SAMPLE_NAMES
from scorewright.core.evaluation.tally import Tally
from scorewright.core.monitoring.distribution import BinDistribution
from scorewright.core.monitoring.hits import rule_spreads
from scorewright.core.strategy.amounts import Mask, Stakes
from scorewright.core.strategy.applicants import Applicants
from scorewright.core.strategy.cutoffs import (
    CutoffRequest,
    CutoffResult,
    achieved,
    set_threshold,
    supposed_cutoff,
)
from scorewright.core.strategy.grades import find_grades, graded, lowest_score_within, with_terms
from scorewright.core.strategy.policy import OUTPUTS, Grade, Policy, RejectRule, Threshold
from scorewright.core.strategy.swaps import swap_sets
from scorewright.core.value import Value
from scorewright.report.blocks import Figure, Section
from scorewright.report.development.cutoffs import about_applicants, cutoff_figure, cutoffs_section
from scorewright.report.development.grades import grade_warnings, grades_section
from scorewright.report.development.swaps import swaps_section
from scorewright.runtime.step import step
from scorewright.settings.sample import Kind
from scorewright.settings.strategy import EVERYONE, Cutoff, Grades
from scorewright.storage.table import Table
from scorewright.tasks.strategy.cases import DecisionTables
from scorewright.tasks.strategy.population import Population

FEWEST_OUTCOMES = 100


class StrategyResults(Value):
    """`supposed` is the cut-off that the report supposes where none is set."""

    policy: Policy
    cutoffs: tuple[CutoffResult, ...]
    supposed: int | None
    rule_hits: dict[str, BinDistribution]
    tables: dict[str, Table]
    figure: Figure
    warnings: tuple[str, ...]
    sections: tuple[Section, ...]


@step("Set the grades and cut-offs")
def set_policy(
    out: Path,
    kept: DecisionTables,
    scaling: Scaling,
    grades: Grades,
    cutoff: Cutoff,
    kind: Kind,
    reject_pds: Table | None,
    rules: tuple[RejectRule, ...] = (),
) -> StrategyResults:
    """Grades come from development. Cut-offs come from applicants that the fit never saw.

    Those whom a rule declines count as declined at any cut-off.
    """
    wishes, rules = _in_the_datas_spelling(kept, cutoff.wishes, rules)
    population, stakes = Population.read(kept, cutoff, rules), cutoff.stakes
    samples = population.judging_samples()
    rows = population.in_samples(*samples)
    if population.ruled_out[rows].all():
        raise InputError("[rules.adopt] The rules decline every applicant.")
    applicants = population.applicants(rows)

    members = [member[rows] for member in _members(wishes, population)]
    segments = _thresholds(wishes, [*map(applicants.among, members)], applicants, stakes)
    results = [
        achieved(threshold, wish.approve, inside, stakes)
        for wish, (threshold, inside) in zip(wishes, segments.items(), strict=True)
    ]
    tallies = {title: population.tally(name) for name, title in SAMPLE_NAMES.items()}
    policy = _policy(grades, tallies["Development"], scaling, tuple(segments))
    policy = policy.model_copy(update={"rules": rules})
    by_grade = {name: graded(t, policy, scaling) for name, t in tallies.items() if t.rows}
    in_grades = applicants.amounts.by(policy.grade_of(applicants.scores), len(policy.grades))

    opening = policy.cutoffs[-1].approve_from if wishes else supposed_cutoff(applicants)
    approved = applicants.scores >= np.select(
        [*members, np.True_], [*(threshold.approve_from for threshold in segments), opening]
    )
    inference = reject_pds.read(["method"])["method"].first() if reject_pds else None
    about = about_applicants(applicants, samples, kind, str(inference or "none"))
    scored = policy.apply(
        kept.scores.scan().drop(OUTPUTS, strict=False).collect(),
        population.columns,
        population.no_data,
    )
    sampled = scored.with_columns(population.cases["weight"]).filter(
        population.in_samples(*SAMPLE_NAMES)
    )
    strategies = {EVERYONE: applicants} | {t.segment: inside for t, inside in segments.items()}
    return StrategyResults(
        policy=policy,
        cutoffs=tuple(results),
        supposed=None if wishes else opening,
        rule_hits=rule_spreads(sampled, (rule.name for rule in rules)),
        tables={
            "scores": Table.write(scored, out / "scores.parquet"),
            "strategy": Table.write(_strategy(strategies, stakes), out / "strategy.parquet"),
        },
        figure=cutoff_figure(results, applicants.share(applicants.amounts.total(approved))),
        warnings=(
            *_thin(segments),
            *_idle(segments),
            *population.warnings,
            *_without_data(population.referred),
            *grade_warnings(policy, by_grade),
        ),
        sections=(
            cutoffs_section(about, applicants, segments, results, opening, cutoff, scaling),
            *_against_the_old(applicants, approved, population.cases.filter(rows), bool(wishes)),
            grades_section(policy, by_grade, in_grades, master=bool(grades.scale)),
        ),
    )


def _in_the_datas_spelling(
    kept: DecisionTables, wishes: Sequence[CutoffRequest], rules: Sequence[RejectRule]
) -> tuple[list[CutoffRequest], tuple[RejectRule, ...]]:
    written = [*(wish.when for wish in wishes if wish.when), *(rule.when for rule in rules)]
    frame = kept.columns(columns_read(*written))
    spelled = dict(zip(written, spelled_as_in(frame, written, "A cut-off or rule"), strict=True))
    return (
        [wish._replace(when=wish.when and spelled[wish.when]) for wish in wishes],
        tuple(rule.model_copy(update={"when": spelled[rule.when]}) for rule in rules),
    )


def _members(wishes: Sequence[CutoffRequest], population: Population) -> list[Mask]:
    """Who is in each segment, among all scorable cases. Each is in exactly one."""
    found: dict[str, Mask] = {}
    for wish in wishes:
        if wish.when is None:
            rest = ~np.any([np.zeros(len(population.cases), bool), *found.values()], axis=0)
            return [*found.values(), rest]
        inside = matches(wish.when, population.columns).to_numpy()
        if not inside.any():
            raise InputError(f"[cutoff] segment '{wish.segment}' fits no applicant.")
        for name, other in found.items():
            if shared := np.count_nonzero(inside & other):
                raise InputError(
                    f"[cutoff] segments '{name}' and '{wish.segment}' share {shared:,} applicants. "
                    "Each may be in only one."
                )
        found[wish.segment] = inside
    return []


def _thresholds(
    wishes: Sequence[CutoffRequest],
    segments: Sequence[Applicants],
    all_: Applicants,
    stakes: Stakes | None,
) -> dict[Threshold, Applicants]:
    """If the segments leave nobody over, the cut-off for future strays is chosen on everyone."""
    return {
        set_threshold(wish, inside if wish.when or len(inside) else all_, stakes): inside
        for wish, inside in zip(wishes, segments, strict=True)
    }


def _policy(
    settings: Grades, development: Tally, scaling: Scaling, cutoffs: tuple[Threshold, ...]
) -> Policy:
    grades = [
        Grade(
            name=each.name,
            lowest_score=(
                lowest_score_within(each.max_pd, scaling)
                if each.max_pd and each.max_pd < 1
                else each.lowest_score
            ),
            pd=each.pd,
        )
        for each in settings.scale
    ] or find_grades(development, settings.count, settings.min_share)
    terms = {"limit": settings.limits, "price": settings.prices}
    lowest = min((cutoff.declines_below for cutoff in cutoffs), default=-math.inf)
    return Policy(grades=with_terms(grades, terms, lowest), cutoffs=cutoffs)


def _thin(segments: dict[Threshold, Applicants]) -> Iterator[str]:
    for threshold, inside in segments.items():
        approved = inside.scores >= threshold.approve_from
        count = np.count_nonzero(inside.amounts.is_observed & approved)
        if count < FEWEST_OUTCOMES and len(inside):
            yield (
                f"The cut-off for {threshold.segment} approves only {count} applicants with an "
                "observed outcome, so its bad rate is unsure."
            )


def _without_data(referred: Mask) -> Iterator[str]:
    if count := np.count_nonzero(referred):
        yield (
            f"{count:,} applicants have a value for no characteristic of the card. They are "
            "referred whatever their score, so no approval rate includes them."
        )


def _idle(segments: dict[Threshold, Applicants]) -> Iterator[str]:
    for threshold, inside in segments.items():
        if len(cutoffs := inside.strategy.cutoffs) and threshold.declines_below < cutoffs[0]:
            yield (
                f"The cut-off for {threshold.segment} declines nobody: the lowest score is "
                f"{cutoffs[0]:.0f}."
            )


def _against_the_old(
    applicants: Applicants, approved: Mask, cases: pl.DataFrame, as_set: bool
) -> Iterator[Section]:
    if swaps := swap_sets(applicants, approved, as_set):
        ranking = compare(cases["score"], cases["old_score"], cases["label"], cases["weight"])
        yield swaps_section(swaps, ranking)


def _strategy(segments: dict[str, Applicants], stakes: Stakes | None) -> pl.DataFrame:
    frames = []
    for name, inside in segments.items():
        strategy = inside.strategy
        approved = strategy.approved
        figures = ["applicants", "goods", "bads", "observed_bad_rate"]
        figures += ["inferred_goods", "inferred_bads", "bad_rate"]
        columns = {"cutoff": strategy.cutoffs.astype(int), "approval_rate": strategy.approval_rate}
        columns |= {figure: getattr(approved, figure) for figure in figures}
        if stakes:
            money = "observed_profit", "inferred_profit", "expected_loss"
            columns |= {figure: getattr(approved, figure)(stakes) for figure in money}
        frames.append(
            pl.DataFrame(columns).fill_nan(None).select(pl.lit(name).alias("segment"), pl.all())
        )
    return pl.concat(frames)
