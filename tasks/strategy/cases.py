"""What a run keeps of each case, so that its cut-offs can be set again without the raw tables."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from scorewright.core.errors import InputError, suggestion
from scorewright.core.features.definitions import ApplicationColumn, FeatureSet, matching
from scorewright.core.strategy.fairness import protected_groups
from scorewright.core.strategy.policy import has_no_data
from scorewright.core.value import Value
from scorewright.runtime.step import step
from scorewright.settings.project import Settings
from scorewright.storage.table import ROW, Table
from scorewright.tasks.inputs.application_columns import named_column
from scorewright.tasks.model.input_schema import scan_column
from scorewright.tasks.portfolio.applicants import AFTER_AS_OF

# Prefixes of the columns that hold a protected column's groups, and a column that is no candidate.
GROUP, COLUMN = "group:", "column:"
ROUTING = "[segments]", "[sources]"
_FROM_SAMPLE = ["weight", "label", "split", "period_split", "scorable", "exclusion", "rejected"]


class DecisionTables(Value):
    """A run's tables. Row i of `cases` and of `features` is the same; `scores` has the scorable."""

    cases: Table
    features: Table
    scores: Table
    candidates: tuple[str, ...]
    # Those of the card.
    characteristics: tuple[str, ...]

    def scan(self, name: str) -> pl.LazyFrame:
        """One candidate, or one column that a condition reads."""
        kept = [name.removeprefix(COLUMN) for name in self.cases.dtypes if name.startswith(COLUMN)]
        if name in self.candidates:
            return scan_column(self.features, name)
        if name in kept:
            return scan_column(self.cases, COLUMN + name)
        raise InputError(
            f"A cut-off or rule reads '{name}', which the run does not hold."
            f"{suggestion(name, [*self.candidates, *kept])} It holds its candidates, and "
            "the columns that its conditions read when it was developed."
        )

    def columns(self, names: Iterable[str]) -> pl.DataFrame:
        """For the scorable cases."""
        return pl.DataFrame(list(self._scorable(names)))

    def no_data(self) -> pl.Series:
        """For each scorable case, whether it has a value for no characteristic."""
        return has_no_data(self._scorable(self.characteristics))

    def _scorable(self, names: Iterable[str]) -> Iterator[pl.Series]:
        scorable = self.cases.read(["scorable"]).to_series()
        for name in names:
            yield self.scan(name).collect().filter(scorable).to_series().alias(name)


def refuse_barred(settings: Settings, candidates: FeatureSet, protected: Sequence[str]) -> None:
    """A decision may turn on the old score, but on no other role and on nothing protected."""
    roles = settings.application_readings().keys() - {settings.applications.old_score}
    for setting, read in settings.condition_columns().items():
        parents = candidates.only(name for name in read if name in candidates.names).descriptions
        for name in (*read, *parents):
            if matching(name, protected):
                raise InputError(
                    f"{setting} reads '{name}', which is protected: never in the card."
                )
            if matching(name, roles):
                raise InputError(f"{setting} reads '{name}', which has a role, so no decision may.")


def further_columns(settings: Settings, candidates: FeatureSet, applications: Table) -> list[str]:
    """The columns of the applications that cut-offs and rules read and that are no candidates."""
    known = applications.dtypes.keys() - {ROW, *candidates.names}
    return [name for name in settings.cutoff.columns | settings.rules.columns if name in known]


def routing_columns(settings: Settings, offered: FeatureSet, applications: Table) -> list[str]:
    """The columns that choose an applicant's card. They are built, candidates or not."""
    known = [*offered.descriptions, *(name for name in applications.dtypes if name != ROW)]
    read = settings.condition_columns()
    for setting in ROUTING:
        for name in read[setting]:
            if name not in known:
                raise InputError(
                    f"{setting} reads '{name}', which is no column or feature."
                    f"{suggestion(name, known)}"
                )
    return _routed(settings)


def keeping(definitions: FeatureSet, candidates: Sequence[str], settings: Settings) -> FeatureSet:
    """These candidates, and still able to build the columns that choose a card."""
    wider = definitions.only([*candidates, *_routed(settings)])
    return wider.model_copy(update={"names": tuple(candidates)})


def _routed(settings: Settings) -> list[str]:
    read = settings.condition_columns()
    return list(dict.fromkeys(name for setting in ROUTING for name in read[setting]))


def with_columns(definitions: FeatureSet, columns: Sequence[str]) -> FeatureSet:
    """Able to build these columns of the applications too. The candidates stay the same."""
    added = (
        ApplicationColumn(name=name, description=f"The application's {name}")
        for name in columns
        if name not in definitions.descriptions
    )
    return definitions.model_copy(update={"definitions": (*added, *definitions.definitions)})


@step("Keep what cut-offs need")
def keep_cases(
    out: Path,
    sample: Table,
    applications: Table,
    old_score: str | None,
    protected: Sequence[str],
    columns: Sequence[str],
    reject_pds: Table | None,
) -> Table:
    """Of a protected column, only each case's group is kept."""
    cases = sample.read(["case_no", "source_row", *_FROM_SAMPLE])
    cases = cases.filter(pl.col("exclusion").ne_missing(AFTER_AS_OF))
    known = applications.dtypes.names()

    def column(name: str, alias: str) -> pl.Series:
        return named_column(applications, name, "A setting").alias(alias)[cases["source_row"]]

    added = [column(name, COLUMN + name) for name in columns]
    added += [
        protected_groups(column(name, "group")).alias(GROUP + name)
        for name in dict.fromkeys(protected)
        if matching(name, known)
    ]
    if old_score:
        added.append(column(old_score, "old_score").cast(pl.Float64))
    cases = cases.with_columns(added)
    if reject_pds:
        assumed = reject_pds.read(["case_no", "assumed_pd"])
        cases = cases.join(assumed, on="case_no", how="left", maintain_order="left")
    return Table.write(cases.drop("case_no", "source_row"), out / "cases.parquet")
