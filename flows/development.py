"""From raw tables to a card and its report."""

from pathlib import Path

from scorewright.core.months import parse_month
from scorewright.flows.conclusion import conclude
from scorewright.flows.definition import flow
from scorewright.flows.fitting import make_card
from scorewright.flows.preparation import prepare
from scorewright.flows.working import working_on
from scorewright.settings.project import load_project
from scorewright.tasks.summaries import Development


@flow("develop")
def develop(project: Path, as_of: str | None = None) -> Development:
    """Develop a card.

    Args:
        project: The project file.
        as_of: A month, as YYYY-MM. Nothing dated or known after it exists for this run.
    """
    loaded = load_project(project)
    with working_on(loaded):
        prepared = prepare(loaded, parse_month(as_of) if as_of else None)
        return conclude("develop", prepared, *make_card(prepared))
