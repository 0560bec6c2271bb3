"""Making a run's card live or the challenger, and undoing that. Neither needs Prefect."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from scorewright.core.errors import InputError
from scorewright.core.months import add_months, parse_month
from scorewright.settings.project import Project, load_project
from scorewright.storage.faults import in_use
from scorewright.storage.files import fingerprint
from scorewright.storage.live import Promotion, Promotions, Role
from scorewright.storage.lock import locked
from scorewright.storage.runs import Run
from scorewright.storage.workspace import Workspace


def promote(
    project: Path,
    run: Path,
    effective: str | None = None,
    force: str | None = None,
    challenger: bool = False,
) -> Promotion:
    """From the month `effective`, by default this one. `force` is the reason to pass a gate."""
    loaded = load_project(project)
    found, role = run_of(loaded, run), _role(challenger)
    passed = found.summary["gates_passed"]
    if not passed and not (force and force.strip()):
        raise InputError(
            f"The card of {found.name} did not pass its gates: see {found.folder / 'report.html'}. "
            "To promote it all the same, give the reason with --force."
        )
    inside = found.folder.is_relative_to(loaded.workspace)
    entry = Promotion(
        action="promote",
        role=role,
        run=found.folder.relative_to(loaded.workspace) if inside else found.folder,
        card_fingerprint=fingerprint(found.folder / "card.json"),
        effective=_effective(loaded, effective),
        recorded=_now(),
        user=getpass.getuser(),
        forced=None if passed else force,
    )
    with _history(loaded) as history:
        # Promoting twice must not take two roll-backs to undo.
        last = next((e for e in reversed(history.entries()) if e.role == role), None)
        if last and last.run == entry.run and last.effective <= entry.effective:
            if effective and last.effective != entry.effective:
                raise InputError(
                    f"{found.name} has been the {role} card since {last.effective:%Y-%m}, and the "
                    "past is not rewritten. To give those months to an earlier card, promote that "
                    f"one from {last.effective:%Y-%m}, and then this one again."
                )
            return last
        history.append(entry)
    return entry


def roll_back(project: Path, effective: str | None = None, challenger: bool = False) -> Promotion:
    """Give the role back to the card that held it before the latest promotion."""
    loaded, role = load_project(project), _role(challenger)
    with _history(loaded) as history:
        standing = history.standing(role)
        if not standing or (len(standing) == 1 and not challenger):
            raise InputError(f"There is no earlier {role} card to roll back to.")
        earlier = standing[-2] if len(standing) > 1 else None
        entry = Promotion(
            action="roll back",
            role=role,
            run=earlier.run if earlier else None,
            card_fingerprint=earlier.card_fingerprint if earlier else None,
            effective=_effective(loaded, effective),
            recorded=_now(),
            user=getpass.getuser(),
        )
        history.append(entry)
    return entry


def run_of(project: Project, folder: Path) -> Run:
    """A run of this project, with all that monitoring needs."""
    run = Run(folder)
    made_for = run.manifest.project, run.manifest.settings["kind"]
    if made_for != (project.name, project.settings.kind):
        raise InputError(
            f"{folder} is a run of another project: '{made_for[0]}' ({made_for[1]}), not "
            f"'{project.name}' ({project.settings.kind})."
        )
    if project.settings.name is None and not run.folder.is_relative_to(project.workspace):
        raise InputError(
            f"{folder} lies outside {project.workspace}, so it may be another project's run. If it "
            f'is this one\'s, set name = "{project.name}" in {project.file}.'
        )
    for name in ("card", "features", "baseline"):
        run.document(name, object)
    return run


@contextmanager
def _history(project: Project) -> Iterator[Promotions]:
    """The promotions, which nobody else may add to meanwhile."""
    workspace = Workspace(root=project.workspace)
    with in_use(workspace), locked(workspace.promotions):
        yield Promotions(workspace)


def _role(challenger: bool) -> Role:
    return "challenger" if challenger else "live"


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _effective(project: Project, month: str | None) -> date:
    if month:
        return parse_month(month)
    return add_months(project.settings.schedule.last_complete_month(_now()), 1)
