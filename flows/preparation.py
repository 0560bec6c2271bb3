"""From the raw tables to a split sample with its features: all that comes before a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from scorewright.core.checks import Checks
from scorewright.core.features.crosses import CrossTrial
from scorewright.core.features.definitions import FeatureNote, FeatureSet
from scorewright.report.blocks import paragraph
from scorewright.settings.project import Project, Settings
from scorewright.storage.table import Table
from scorewright.tasks.features.building import build_features, define_features
from scorewright.tasks.features.candidates import choose_candidates
from scorewright.tasks.features.crosses import learn_crosses
from scorewright.tasks.inputs.contracts import check_features, check_sample
from scorewright.tasks.inputs.rejects_table import LISTED
from scorewright.tasks.inputs.schemas import ColumnSchemas, column_specs
from scorewright.tasks.inputs.tables import Inputs, check_all, read_inputs
from scorewright.tasks.portfolio.book import Book
from scorewright.tasks.portfolio.stages import Analysis, analyse, define_bad, open_book, take_cases
from scorewright.tasks.sample.labels import BadDefinition, label_cases, require_covered_events
from scorewright.tasks.sample.split import SampleReport, describe_sample, split_sample
from scorewright.tasks.sample.undersampling import undersample
from scorewright.tasks.strategy.cases import keeping, refuse_barred, routing_columns, with_columns


@dataclass(frozen=True)
class Prepared:
    project: Project
    as_of: date | None
    inputs: Inputs
    book: Book
    analysis: Analysis
    cases: Table
    label: BadDefinition
    sample: Table
    counted: SampleReport
    # The table may hold more columns than the candidates, which `definitions` names.
    features: Table
    definitions: FeatureSet
    withheld: dict[str, str]
    feature_notes: tuple[FeatureNote, ...]
    crosses: tuple[CrossTrial, ...]
    checks: Checks

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @property
    def seed(self) -> int:
        return self.settings.split.seed


def prepare(
    project: Project,
    as_of: date | None,
    definitions: FeatureSet | None = None,
    label: BadDefinition | None = None,
    divide: Callable[[Table], Table] | None = None,
    readings: ColumnSchemas | None = None,
) -> Prepared:
    """A derived run gives its own way to `divide`, and its parent's other three."""
    settings, recorded = project.settings, definitions is not None
    exclusions = settings.exclusions.values()
    needs = (
        column_specs(readings, exclusions, definitions, {}) if readings and definitions else None
    )
    inputs = read_inputs(project, settings.history, as_of, None, needs, definitions)
    applications = inputs["applications"]
    roles = [*settings.application_readings(), *settings.rejects.columns, LISTED]
    definitions = definitions or define_features(
        settings.features, settings.histories(), applications, roles, project.folder
    )
    refuse_barred(settings, definitions, settings.features.protected)
    checks = check_all(inputs, settings, as_of)

    book = open_book(inputs, settings, as_of)
    analysis = analyse(inputs, book, settings)
    cases = take_cases(book, settings)
    label = label or define_bad(book, cases.table, analysis, settings)
    labelled = label_cases(cases.table, book.account_months, label, book.data_end)
    if label.rule == "event":
        require_covered_events(labelled)
    sample = divide(labelled) if divide else split_sample(labelled, settings.kind, settings.split)

    routed = [] if recorded else routing_columns(settings, definitions, applications)
    definitions = with_columns(definitions, routed)
    built = build_features(
        definitions.only([*definitions.names, *routed]), cases.table, applications, inputs.histories
    )
    features, withheld = built.table, {}
    if not recorded:
        chosen = choose_candidates(sample, features, definitions.names, _vouched_for(settings))
        withheld = chosen.withheld
        definitions = keeping(definitions, chosen.kept, settings)
    tried: tuple[CrossTrial, ...] = ()
    if settings.features.crosses.wanted and not recorded:
        crossed = learn_crosses(settings.features.crosses, definitions, sample, features)
        definitions, features, tried = crossed.definitions, crossed.table, crossed.tried
    checks += check_features(features, cases.table.rows)
    if settings.sampling.method != "none" and not divide:
        sample = undersample(sample, features, applications, settings.sampling, settings.split.seed)
    checks += check_sample(sample, cases.table.rows)
    opening = (paragraph(label.in_words(settings.takes_snapshots)), *cases.blocks)
    return Prepared(
        project=project,
        as_of=as_of,
        inputs=inputs,
        book=book,
        analysis=analysis,
        cases=cases.table,
        label=label,
        sample=sample,
        counted=describe_sample(sample, list(settings.exclusions), opening),
        features=features,
        definitions=definitions,
        withheld=withheld,
        feature_notes=built.notes,
        crosses=tried,
        checks=checks,
    )


def _vouched_for(settings: Settings) -> list[str]:
    forced = [name for name, each in settings.card.characteristics.items() if each.force == "in"]
    return [*(settings.features.use or ()), *forced]
