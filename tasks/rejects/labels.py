"""Reading what `[rejects]` names: probabilities, outcomes elsewhere, and the rules' hits."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from scorewright.core.errors import InputError, suggestion
from scorewright.core.features.definitions import FeatureSet
from scorewright.core.rejects.sources import RuleCombination, cross_rules
from scorewright.core.values.columns import as_categories, as_numbers
from scorewright.core.values.text import matching, matching_codes
from scorewright.core.values.weights import Mask
from scorewright.settings.rejects import GivenLabels, OtherProduct
from scorewright.sql.database import Database
from scorewright.sql.user_features import run_expression
from scorewright.sql.user_text import parse_expression
from scorewright.storage.table import Table
from scorewright.tasks.inputs.application_columns import named_column


def numbers(applications: Table, column: str | None, setting: str) -> pl.Series:
    """For each application. All are null if no column is named."""
    if column is None:
        return pl.repeat(None, applications.rows, dtype=pl.Float64, eager=True)
    values = named_column(applications, column, setting).rename(column)
    return pl.Series(as_numbers(values), nan_to_null=True)


def probabilities(applications: Table, column: str | None, setting: str) -> pl.Series:
    values = numbers(applications, column, f"[rejects] {setting}")
    if wrong := (~values.is_between(0, 1)).sum():
        raise InputError(
            f"[rejects] {setting}: column '{column}' must hold probabilities, but {wrong:,} of its "
            "values are not between 0 and 1."
        )
    return values


def other_product(applications: Table, product: OtherProduct | None) -> pl.Series:
    """For each application: 1 if bad elsewhere, 0 if good, else null."""
    setting = "[rejects.other_product] column"
    if product is None:
        return numbers(applications, None, setting)
    text = as_categories(named_column(applications, product.column, setting))
    values = text.drop_nulls().unique().to_list()
    bad, good = matching_codes(values, product.bad), matching_codes(values, product.good)
    if set(bad) & set(good):
        raise InputError("[rejects.other_product] lists one value as both bad and good.")
    if not bad:
        raise InputError(
            f"[rejects.other_product]: column '{product.column}' holds no value listed under bad."
        )
    labels = dict.fromkeys(bad, 1.0) | dict.fromkeys(good, 0.0)
    return text.replace_strict(labels, default=None, return_dtype=pl.Float64)


@dataclass(frozen=True)
class RuleLabels:
    labels: pl.Series  # for each case
    variables: tuple[str, ...] = ()  # the candidates that must stay out of the card
    combinations: tuple[RuleCombination, ...] = ()


def rule_labels(
    given: GivenLabels,
    cases: pl.DataFrame,
    development: Mask,
    features: Table,
    definitions: FeatureSet,
    applications: Table,
) -> RuleLabels:
    """The multi-rule cross, in development. A rule may read features and application columns."""
    labels = np.full(cases.height, np.nan)
    if not given.rules or not development.any():
        return RuleLabels(pl.Series(labels, nan_to_null=True))
    built, rows = features.dtypes.names(), cases.filter(development)
    known, hits, read = [*built, *applications.dtypes], {}, set()
    with Database() as db:
        for name, sql in given.rules.items():
            title, columns = f"[rejects.rules] {name}", []
            for written in parse_expression(db, sql, title).names:
                if (found := matching(written, known)) is None:
                    hint = suggestion(written, known)
                    raise InputError(f"{title}: no column or feature is called '{written}'.{hint}")
                source, at = (
                    (features, "case_no") if found in built else (applications, "source_row")
                )
                columns.append(source.read([found])[rows[at]].to_series())
                read.add(found)
            row = pl.DataFrame({column.name: column for column in columns})
            hit = run_expression(db, name, sql, row) if columns else None
            if hit is None or hit.dtype != pl.Boolean:
                raise InputError(f"{title} must be true or false, by a column or feature.")
            hits[name] = hit
    labels[development], combinations = cross_rules(
        pl.DataFrame(hits), rows["label"], rows["weight"], min_hits=given.min_hits
    )
    # Rules that labelled nobody leave nothing for the card to learn back.
    variables = (
        _with_derived(read, definitions) if any(each.rejects for each in combinations) else ()
    )
    return RuleLabels(pl.Series(labels, nan_to_null=True), variables, combinations)


def _with_derived(read: set[str], definitions: FeatureSet) -> tuple[str, ...]:
    """The candidates that a rule reads, and those that are built on them."""
    derived = set(read)
    for each in definitions.definitions:
        if derived.intersection(each.parents):
            derived.add(each.name)
    return tuple(name for name in definitions.names if name in derived)
