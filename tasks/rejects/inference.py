"""Compare every method of reject inference with none, and build the card by the chosen one."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import Field

from scorewright.core.card.card import Card
from scorewright.core.errors import InputError
from scorewright.core.evaluation.samples import HOLDOUTS
from scorewright.core.features.definitions import FeatureSet
from scorewright.core.fitting.options import CardOptions
from scorewright.core.fitting.results import Fit
from scorewright.core.fitting.shortlist import NoCardError
from scorewright.core.limits import runs_within
from scorewright.core.rejects.applicants import InferenceSample
from scorewright.core.rejects.bayesian import prior_pds
from scorewright.core.rejects.cards import Builder, options_for
from scorewright.core.rejects.comparison import (
    GIVEN,
    ComparedFits,
    MethodComparison,
    compare_methods,
)
from scorewright.core.rejects.groups import ApplicantGroup
from scorewright.core.rejects.options import USUAL_UPLIFT, InferenceOptions
from scorewright.core.rejects.shares import mean
from scorewright.core.value import Value
from scorewright.core.values.weights import Floats
from scorewright.report.blocks import Section
from scorewright.report.development.rejects import (
    InferenceSetup,
    rejects_section,
    without_inference,
)
from scorewright.report.development.rejects_words import lacking_warnings, method_warnings, verdict
from scorewright.runtime.step import step
from scorewright.storage.table import Table
from scorewright.tasks.model.fitting import fit_on_development, special_numbers
from scorewright.tasks.rejects.pool import Pool
from scorewright.tasks.sample.subsample import features_of

_BYTES_TO_SCORE_A_VALUE = 64
_OF_APPLICANTS = ["case_no", "label", "weight", "proxy", "old_score"]
_LEARNED_FROM, _JUDGED_ON = (
    [*_OF_APPLICANTS, "id", "proxy_source"],
    [*_OF_APPLICANTS, "rejected", "prior"],
)


class RejectInference(Value):
    """`fit` is the run's card. There is no comparison if the rejects allow none."""

    fit: Fit
    section: Section
    warnings: tuple[str, ...] = ()
    comparison: MethodComparison | None = None
    tables: dict[str, Table] = Field(default_factory=dict)
    summary: dict[str, Any] = Field(default_factory=dict)


@step("Compare ways to infer the rejects")
def infer_rejects(
    out: Path,
    fit: Fit,
    pool: Pool,
    sample: Table,
    features: Table,
    definitions: FeatureSet,
    card_options: CardOptions,
    options: InferenceOptions,
    seed: int,
) -> RejectInference:
    """Labels are inferred in development alone. The holdouts' rejects only serve to judge."""
    taking_part = pool.table.scan().filter(
        pl.col("group").is_in([ApplicantGroup.ACCEPTS, ApplicantGroup.REJECTS])
    )
    rows, held = (
        taking_part.filter(pl.col("period_split").is_in(samples)).select(own).collect()
        for samples, own in ((["development"], _LEARNED_FROM), (HOLDOUTS, _JUDGED_ON))
    )
    given = pool.test_loans or rows["proxy"].count()
    chosen = GIVEN if options.method == "none" and given else options.method
    if chosen != "none":
        _refuse_forced(card_options, pool)

    def fit_without(barred: Collection[str], weighted: Table) -> Fit:
        names = [name for name in definitions.names if name not in barred]
        if not names:
            raise NoCardError("[rejects]: no feature is left that rejects have and no rule reads.")
        kept = definitions.only(names), options_for(card_options, names)
        return fit_on_development.work(out, weighted, features, *kept, seed)

    lacked = [name for name in fit.card.names if name in pool.lacking]
    try:
        known = plain = fit_without(pool.lacking, sample) if lacked else fit
    except NoCardError as error:
        return _without_comparison(fit, lacked, chosen, error)
    if pool.test_loans or set(pool.rule_variables) & set(plain.card.names):
        known = fit_without({*pool.lacking, *pool.rule_variables}, pool.table)

    names = sorted({*plain.card.names, *known.card.names})
    groups = _groups(pool.table.read(["weight", "label", "group"]), _pds(plain.card, features))
    specials = special_numbers(definitions)
    builder = Builder(
        known, _applicants(rows, features, names), options, card_options, specials, seed
    )
    holdout = _applicants(held, features, names) if held["weight"].sum() else None
    priors, prior_source = _priors(builder, holdout, held)
    compared = compare_methods(builder, holdout, priors=priors, plain=plain)
    del holdout, held, priors
    built, comparison = compared.fits[chosen], compared.comparison
    final = fit if chosen == "none" else builder.finish(built)

    warnings = (*lacking_warnings(lacked, chosen), *method_warnings(comparison, chosen))
    setting = InferenceSetup(
        chosen=chosen,
        options=options,
        groups=groups,
        prior_source=prior_source,
        test_loans=pool.test_loans,
        other_product=rows.filter(proxy_source="other_product")["proxy"].count(),
        combinations=pool.combinations,
        rule_variables=pool.rule_variables,
    )
    frames = {
        "inferred": _labels(rows, compared, chosen),
        "reject_pds": _assumed(pool.table, features, builder, built, chosen),
    }
    if chosen != "none":
        frames["fitted_on"] = _fitted_on(rows, compared)
    return RejectInference(
        fit=final,
        section=rejects_section(comparison, setting, warnings, final.card),
        warnings=warnings,
        comparison=comparison,
        tables={name: Table.write(each, out / f"{name}.parquet") for name, each in frames.items()},
        summary=_summary(comparison, setting),
    )


def _refuse_forced(options: CardOptions, pool: Pool) -> None:
    for name, own in options.characteristics.items():
        if own.force == "in" and name in (*pool.lacking, *pool.rule_variables):
            why = "the rejects lack it" if name in pool.lacking else "a rule reads it"
            raise InputError(f"'{name}' is forced in, but [rejects] cannot use it: {why}.")


def _without_comparison(
    fit: Fit, lacked: list[str], chosen: str, error: NoCardError
) -> RejectInference:
    reason = f"The rejects lack {', '.join(map(repr, lacked))}, and nothing else makes a card."
    if chosen != "none":
        raise InputError(f"[rejects] cannot be applied. {reason}") from error
    reason += " No method of reject inference could be compared."
    return RejectInference(fit=fit, section=without_inference(reason), warnings=(reason,))


def _summary(comparison: MethodComparison, setting: InferenceSetup) -> dict[str, Any]:
    return {
        "rejects": comparison.model_dump(mode="json")["methods"],
        "reject_inference": {
            "method": setting.chosen,
            "verdict": verdict(comparison),
            "uncovered_share": comparison.overlap.uncovered_share,
            "groups": dict(setting.groups.select("group", "rows").iter_rows()),
        },
    }


def _pds(card: Card, features: Table) -> Floats:
    blocks = runs_within(features.rows, _BYTES_TO_SCORE_A_VALUE * len(card.names))
    return np.concatenate([card.scores(features.read(card.names, rows))["pd"] for rows in blocks])


def _applicants(rows: pl.DataFrame, features: Table, names: Sequence[str]) -> InferenceSample:
    return InferenceSample.of(
        features_of(rows, features, names),
        rows["label"],
        rows["weight"],
        proxies=rows["proxy"],
        old_scores=rows["old_score"],
    )


def _priors(
    builder: Builder, holdout: InferenceSample | None, held: pl.DataFrame
) -> tuple[Floats | None, str]:
    """A reject's outcome on another product, else the user's prior, else ours. And in words."""
    if holdout is None:
        return None, ""
    uplift, rejects = builder.options.uplift or USUAL_UPLIFT, held.filter("rejected")
    ours = pl.Series(prior_pds(builder.applicants, holdout, uplift))
    base = "the old score's PD" if rejects["old_score"].count() else "the accepts' bad rate"
    stated = rejects.select(pl.coalesce("proxy", "prior")).to_series()
    sources = {
        "its outcome on the other product": rejects["proxy"].count(),
        "the PD in the prior column": rejects["prior"].count(),
        f"{uplift:g} times {base}": stated.null_count(),
    }
    priors = held.select(pl.coalesce("proxy", "prior", ours)).to_series().to_numpy()
    return priors, ", or else ".join(words for words, count in sources.items() if count)


def _groups(cases: pl.DataFrame, pds: Floats) -> pl.DataFrame:
    weights, labels = cases["weight"].to_numpy(), cases["label"].cast(pl.Float64).to_numpy()
    members = {group: cases["group"].eq_missing(group.value).to_numpy() for group in ApplicantGroup}
    return pl.DataFrame(
        {
            "group": group.value,
            "rows": int(rows.sum()),
            "mean_pd": mean(pds, weights * rows),
            "bad_rate": mean(labels, weights * rows) if group == ApplicantGroup.ACCEPTS else None,
        }
        for group, rows in members.items()
        if rows.any()
    )


def _labels(rows: pl.DataFrame, compared: ComparedFits, chosen: str) -> pl.DataFrame:
    """One row for each development reject that the run's card was given a label for."""
    inference = compared.inference
    return rows.select(
        "case_no",
        "id",
        inferred=pl.Series(inference.inferred),
        inferred_label=pl.Series(inference.labels),
        weight=pl.Series(inference.weights),
        source=pl.col("proxy_source").fill_null(chosen),
    ).filter("inferred")


def _fitted_on(rows: pl.DataFrame, compared: ComparedFits) -> pl.DataFrame:
    """Every development row that the card was fitted on, with the label and weight that it had."""
    inference = compared.inference
    return rows.select(
        "case_no",
        "id",
        split=pl.lit("development"),
        inferred=pl.Series(inference.inferred),
        label=pl.Series(inference.labels, nan_to_null=True),
        weight=pl.Series(inference.weights),
    ).drop_nulls("label")


def _assumed(
    pool: Table, features: Table, builder: Builder, built: Fit, chosen: str
) -> pl.DataFrame:
    rejects = pool.scan().filter("rejected", "scorable").select("case_no", "id").collect()
    names = sorted({*built.card.names, *builder.known.card.names})
    pds = builder.assumed_pds(builder.options.method, built, features_of(rejects, features, names))
    return rejects.select("case_no", "id", assumed_pd=pl.Series(pds), method=pl.lit(chosen))
