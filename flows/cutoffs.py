"""The `cutoff` flow: a finished run's points, under new grades and cut-offs."""

from pathlib import Path

from scorewright.runtime.flow import flow
from scorewright.runtime.working import working_on
from scorewright.settings.project import load_project
from scorewright.tasks.model.parent import ParentRun
from scorewright.tasks.publish.stage import publish_cutoffs
from scorewright.tasks.publish.summaries import DevelopmentSummary
from scorewright.tasks.strategy.stage import reset_cutoffs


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
    loaded, parent = load_project(project), ParentRun(run)
    loaded = loaded.with_settings(cutoff=loaded.settings.cutoff.overruled(approve, refer))
    parent.require_usable(loaded)
    with working_on(loaded):
        strategy = reset_cutoffs(parent, loaded.settings)
        return publish_cutoffs(loaded, parent, strategy)
