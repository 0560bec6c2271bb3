"""From raw tables to a card and its report."""

from pathlib import Path

from scorewright.core.values.months import parse_month
from scorewright.flows.conclusion import conclude
from scorewright.flows.fitting import make_card
from scorewright.flows.preparation import prepare
from scorewright.runtime.flow import flow
from scorewright.runtime.working import working_on
from scorewright.settings.project import load_project
from scorewright.tasks.publish.summaries import DevelopmentSummary


@flow("develop")
def develop(project: Path, as_of: str | None = None) -> DevelopmentSummary:
    """Develop a card.

    Args:
        project: The project file.
        as_of: A month, as YYYY-MM. Nothing dated or known after it exists for this run.
    """
    loaded = load_project(project)
    with working_on(loaded):
        prepared = prepare(loaded, parse_month(as_of) if as_of else None)
        return conclude("develop", prepared, *make_card(prepared))
