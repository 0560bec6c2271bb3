"""From the raw tables to a split sample with its features: all that comes before a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from scorewright.core.checks import Checks
from scorewright.core.crosses import Tried
from scorewright.core.features import FeatureSet, Note
from scorewright.flows.stages import Analysis, analyse, define_bad, open_book, take_cases
from scorewright.report.blocks import paragraph
from scorewright.settings.project import Project, Settings
from scorewright.storage.table import Table
from scorewright.tasks.book import Book
from scorewright.tasks.candidates import choose_candidates
from scorewright.tasks.contracts import check_features, check_sample
from scorewright.tasks.crosses import learn_crosses
from scorewright.tasks.decision_cases import keeping, refuse_barred, routing_columns, with_columns
from scorewright.tasks.features import build_features, define_features
from scorewright.tasks.inputs import Inputs, check_all, read_inputs
from scorewright.tasks.labels import Definition, label_cases, require_covered_events
from scorewright.tasks.readings import Readings, needs_of
from scorewright.tasks.rejects_table import LISTED
from scorewright.tasks.split import SampleReport, describe_sample, split_sample
from scorewright.tasks.undersampling import undersample


@dataclass(frozen=True)
class Prepared:
    project: Project
    as_of: date | None
    inputs: Inputs
    book: Book
    analysis: Analysis
    cases: Table
    label: Definition
    sample: Table
    counted: SampleReport
    # The table may hold more columns than the candidates, which `definitions` names.
    features: Table
    definitions: FeatureSet
    withheld: dict[str, str]
    feature_notes: tuple[Note, ...]
    crosses: tuple[Tried, ...]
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
    label: Definition | None = None,
    divide: Callable[[Table], Table] | None = None,
    readings: Readings | None = None,
) -> Prepared:
    """A derived run gives its own way to `divide`, and its parent's other three."""
    settings, recorded = project.settings, definitions is not None
    exclusions = settings.exclusions.values()
    needs = needs_of(readings, exclusions, definitions, {}) if readings and definitions else None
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
    tried: tuple[Tried, ...] = ()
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
