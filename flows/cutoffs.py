"""A new run from a finished one: the same points, under new grades and cut-offs."""

from pathlib import Path

from scorewright.core.errors import InputError
from scorewright.core.features.definitions import FeatureSet, matching
from scorewright.flows.decision import Judged, decide
from scorewright.runtime.flow import flow
from scorewright.runtime.working import working_on
from scorewright.settings.project import Project, load_project
from scorewright.settings.strategy import Cutoff
from scorewright.storage.runs import Run
from scorewright.tasks.publish.run_folder import publish
from scorewright.tasks.publish.summaries import DevelopmentSummary, ModelReport


@flow("cutoff")
def cutoff(
    project: Path, run: Path, approve: str | None = None, refer: str | None = None
) -> DevelopmentSummary:
    """Set a card's grades and cut-offs anew. No raw table is read.

    Args:
        project: The project file, for its [grades], [cutoff], [rules] and [reasons].
        run: The parent run's folder.
        approve: In place of the file's rule: a score, a name such as ks, or as bad_rate=0.05.
        refer: The same, for the lowest score that is referred.
    """
    loaded, parent = load_project(project), Run(run)
    rules = loaded.settings.cutoff.overruled(approve, refer)
    settings = loaded.settings.model_copy(update={"cutoff": rules})
    judged = _judged(parent, loaded)
    with working_on(loaded):
        contents, summary = decide(judged, settings)
        followed = settings.model_dump(
            mode="json", include={"grades", "cutoff", "reasons", "rules"}
        )
        contents = contents.model_copy(update={"settings": parent.manifest.settings | followed})
        return publish(
            "cutoff", loaded, parent.manifest.as_of, parent.manifest.inputs, contents, summary
        )


def with_parents_cutoff(project: Project, parent: Run) -> Project:
    """Rules given on the command line are in the run alone, and a renewed card must keep them."""
    if project.settings.cutoff.approve or not parent.card.policy.cutoffs:
        return project
    rules = Cutoff.model_validate(parent.manifest.settings["cutoff"])
    settings = project.settings.model_copy(update={"cutoff": rules})
    return project.model_copy(update={"settings": settings})


def require_usable(parent: Run, project: Project) -> None:
    """Refuse to derive from another project's run, or from a card that reads what is protected."""
    card, protected = parent.card, project.settings.features.protected
    if parent.manifest.project != project.name:
        raise InputError(
            f"Run {parent.name} belongs to '{parent.manifest.project}', not to '{project.name}'."
        )
    for name in parent.features.only(card.columns).descriptions:
        if matching(name, protected):
            raise InputError(f"The card reads '{name}', which is now protected. Develop it anew.")


def _judged(parent: Run, project: Project) -> Judged:
    require_usable(parent, project)
    summary = parent.document("summary", DevelopmentSummary)
    return Judged(
        card=parent.card,
        candidates=parent.document("candidates", FeatureSet),
        protected=tuple(dict.fromkeys([*summary.fairness, *project.settings.features.protected])),
        dossier=parent.document("report", ModelReport),
        tables=parent.tables()
        | {name: parent.table(name) for name in ("cases", "features", "scores")},
        documents=parent.documents(),
        summary=summary.model_copy(update={"parent": parent.name}),
    )
