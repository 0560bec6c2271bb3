"""New runs from a parent card and recent outcomes: a new score-to-odds line, or new points."""

from pathlib import Path

from scorewright.core.card.card import Card
from scorewright.core.errors import InputError
from scorewright.core.values.months import parse_month
from scorewright.flows.conclusion import conclude
from scorewright.flows.cutoffs import require_usable, with_parents_cutoff
from scorewright.flows.findings import Findings
from scorewright.flows.preparation import Prepared, prepare
from scorewright.report.development.fit import fit_sections
from scorewright.runtime.flow import flow
from scorewright.runtime.working import working_on
from scorewright.settings.project import Project, load_project
from scorewright.storage.runs import Run
from scorewright.storage.table import Table
from scorewright.tasks.model.renewal import (
    Recency,
    compare_with_parent,
    fit_again,
    fit_line,
    recent_sample,
    refuse_broken_months,
)
from scorewright.tasks.monitoring.baseline import MonitoringBaseline
from scorewright.tasks.publish.summaries import DevelopmentSummary
from scorewright.tasks.sample.labels import BadDefinition
from scorewright.tasks.sample.split import ENOUGH_BADS

BADS_FOR_A_LINE = 500


@flow("recalibrate")
def recalibrate(
    project: Path,
    run: Path,
    as_of: str | None = None,
    months: int | None = None,
    bad_rate: float | None = None,
    level_only: bool = False,
) -> DevelopmentSummary:
    """Fit a card's score-to-odds line again. Its points, and so its ranks, stay.

    Args:
        project: The project file.
        run: The parent run's folder.
        as_of: A month, as YYYY-MM. Nothing dated or known after it exists for this run.
        months: How many of the latest matured months to use.
        bad_rate: A long-run bad rate to set the level to, in place of the recent outcomes.
        level_only: Keep the points that double the odds, and fit the level alone.
    """
    loaded, parent = load_project(project), Run(run)
    recency = Recency(months=months, wanted_bads=BADS_FOR_A_LINE)
    with working_on(loaded):
        # The level is what time moves most, so the latest months belong in the fit.
        recent = _prepare(loaded, parent, as_of, recency, oot_months=0)
        line = fit_line(parent.card, recent.sample, recent.features, bad_rate, level_only)
        card = parent.card.model_copy(update={"scaling": line.rescale(parent.card.scaling)})
        found = line.model_dump() | {"bad_rate": bad_rate, "scaling": card.scaling.model_dump()}
        summary = {"method": parent.summary["method"], "recalibration": found}
        return _conclude("recalibrate", recent, parent, card, Findings(summary=summary))


@flow("refit")
def refit(
    project: Path, run: Path, as_of: str | None = None, months: int | None = None
) -> DevelopmentSummary:
    """Fit a card's WOE and points again, on the same characteristics and bins.

    Args:
        project: The project file.
        run: The parent run's folder.
        as_of: A month, as YYYY-MM. Nothing dated or known after it exists for this run.
        months: How many of the latest matured months to use.
    """
    loaded, parent = load_project(project), Run(run)
    recency = Recency(months=months, wanted_bads=ENOUGH_BADS)
    with working_on(loaded):
        recent = _prepare(loaded, parent, as_of, recency, oot_months=None)
        method, scale = parent.summary["method"], loaded.settings.card.scaling
        fit = fit_again(parent.card, recent.sample, recent.features, method, scale, recent.seed)
        model, _ = fit_sections(fit)
        findings = Findings(
            warnings=tuple(f"{c.name}: {flag}" for c in fit.candidates for flag in c.flags),
            sections=(model,),
            documents={"fit": fit},
            summary={"method": fit.method},
        )
        return _conclude("refit", recent, parent, fit.card, findings)


def _prepare(
    project: Project, parent: Run, as_of: str | None, recency: Recency, oot_months: int | None
) -> Prepared:
    """With the parent's own features and label, whatever the project file says by now."""
    definitions, month = parent.features, parse_month(as_of) if as_of else None
    if recency.months is not None and not 1 <= recency.months <= 600:
        raise InputError(f"--months must be between 1 and 600, not {recency.months}.")
    if month and (seen := parent.summary["data_end"]) and month < parse_month(seen):
        raise InputError(
            f"Run {parent.name} saw data up to {seen}, which is after --as-of {as_of}."
        )
    require_usable(parent, project)
    _require_same_outcome(project, parent)
    project = _with_parents_limits(with_parents_cutoff(project, parent), parent)
    settings = project.settings
    split = settings.split.model_copy(update={"oot_months": oot_months})

    def divide(labelled: Table) -> Table:
        return recent_sample(labelled, parent.table("sample"), recency, settings.kind, split)

    label = BadDefinition.model_validate(parent.summary["label"])
    frozen = parent.document("baseline", MonitoringBaseline)
    recent = prepare(project, month, definitions, label, divide, frozen.readings)
    refuse_broken_months(parent.card, frozen.baseline, recent.sample, recent.features)
    return recent


def _with_parents_limits(project: Project, parent: Run) -> Project:
    """So that the vintages and the manifest speak of the label that is used."""
    recorded = parent.manifest.settings["label"]
    limits = {key: recorded[key] for key in ("window", "bad_dpd", "good_dpd", "measure")}
    label = project.settings.label.model_copy(update=limits)
    settings = project.settings.model_copy(update={"label": label})
    return project.model_copy(update={"settings": settings})


def _require_same_outcome(project: Project, parent: Run) -> None:
    then, now = parent.manifest.settings, project.settings.model_dump(mode="json")
    pairs = {"kind": (then["kind"], now["kind"])} | {
        f"[label] {key}": (then["label"][key], now["label"][key])
        for key in ("column", "bad", "event_date")
    }
    for setting, (before, after) in pairs.items():
        if before != after:
            raise InputError(
                f"{project.file}: {setting} is not what run {parent.name} had. A card for another "
                "outcome must be developed anew."
            )


def _conclude(
    name: str, recent: Prepared, parent: Run, card: Card, own: Findings
) -> DevelopmentSummary:
    against = compare_with_parent(parent.name, parent.card, card, recent.sample, recent.features)
    warnings = against.warnings
    if parent.manifest.settings["rejects"]["method"] != "none":
        warnings += (
            "The parent allowed for rejects, but this fit has only the outcomes of booked "
            "accounts. Its PDs below the cut-off may be too low.",
        )
    warnings += tuple(
        f"The parent's rule '{rule.name}' is not in [rules.adopt], so the new card lacks it."
        for rule in parent.card.policy.rules
        if rule.name not in recent.settings.rules.adopt
    )
    findings = Findings(
        warnings=warnings, sections=(against.section,), summary={"against_parent": against.samples}
    )
    return conclude(name, recent, card, findings + own, parent=parent.name)
