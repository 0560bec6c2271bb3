"""Writing a run's folder."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from pydantic import Field

from scorewright.core.card.card import Card
from scorewright.core.features.definitions import FeatureSet
from scorewright.core.value import Value
from scorewright.core.values.months import format_month
from scorewright.report.blocks import Section
from scorewright.report.page import render_page
from scorewright.runtime.cache import StepStore, code_fingerprint, versions
from scorewright.runtime.step import current_job, step
from scorewright.settings.project import Project
from scorewright.storage.runs import Manifest, RunSummary, new_run
from scorewright.storage.table import Table
from scorewright.tasks.portfolio.applicants import AFTER_AS_OF
from scorewright.tasks.publish.prefect_ui import show_run

Summary = TypeVar("Summary", bound=RunSummary)


class Contents(Value):
    """All that a run's folder holds beside its summary and manifest."""

    title: str
    sections: tuple[Section, ...]
    tables: dict[str, Table]
    documents: dict[str, Any] = Field(default_factory=dict)
    parent: str | None = None
    # For the manifest, where the run did not follow the project file as it stands.
    settings: dict[str, Any] | None = None


def published_names(card: Card, candidates: FeatureSet) -> list[str]:
    """The columns of features.parquet: the candidates, and what else the score turns on."""
    return list(dict.fromkeys([*candidates.names, *card.columns]))


@step("Write the tables")
def public_tables(
    out: Path, sample: Table, features: Table, names: Sequence[str], scores: Table, snapshots: bool
) -> dict[str, Table]:
    """The sample, features and scores under the lender's own ids."""
    key = ["id", "month"] if snapshots else ["id"]
    rest = ["split", "label", "weight", "exclusion", "customer", *{"month"}.difference(key)]
    cases = sample.read()
    # A feature may be called what a key is; the card still knows it by its own name.
    renamed = {name: f"{name}_input" for name in names if name.casefold() in key}
    candidates = features.scan().select(pl.selectors.by_name(names)).rename(renamed)
    existing = cases["exclusion"].ne_missing(AFTER_AS_OF).alias("__exists")
    keyed = pl.concat([cases.select(*key, existing).lazy(), candidates], how="horizontal")
    scored = scores.read()
    frames: dict[str, pl.DataFrame | pl.LazyFrame] = {
        "sample": cases.select(*key, *rest, "outcome"),
        "features": keyed.filter("__exists").drop("__exists"),
        "scores": cases.select(key)[scored["case_no"]].hstack(scored.drop("case_no")),
    }
    return {name: Table.write(frame, out / f"{name}.parquet") for name, frame in frames.items()}


@step("Read the run's features")
def under_own_names(out: Path, features: Table, names: Sequence[str]) -> Table:
    """Undo the renaming in `public_tables`, whose candidates follow the keys."""
    public = features.dtypes.names()[-len(names) :]
    if public == list(names):
        return features
    own = features.scan().select(pl.selectors.by_name(public))
    return Table.write(own.rename(dict(zip(public, names, strict=True))), out / "features.parquet")


def publish(
    flow: str,
    project: Project,
    as_of: date | None,
    inputs: Mapping[str, dict[str, str]],
    contents: Contents,
    summary: Summary,
) -> Summary:
    """Make the run's folder, whole or not at all. Gives the summary with its `run_dir`."""
    job = current_job()
    settings = contents.settings or project.settings.model_dump(mode="json")
    with new_run(job.workspace.runs) as run:
        for name, table in contents.tables.items():
            run.copy(f"{name}.parquet", table)
        for name, document in contents.documents.items():
            run.json(f"{name}.json", document)
        seen = f" · as of {format_month(as_of)}" if as_of else ""
        subtitle = f"{contents.title}{seen} · run {run.folder.name}"
        run.text("report.html", render_page(project.name, subtitle, contents.sections))
        summary = summary.model_copy(update={"run_dir": run.folder})
        run.json("summary.json", summary)
        manifest = Manifest(
            flow=flow,
            project=project.name,
            created=run.created,
            parent=contents.parent,
            as_of=as_of,
            settings=settings,
            inputs=dict(inputs),
            versions=versions(),
            code=code_fingerprint(),
            seed=settings["split"]["seed"],
            steps=tuple(job.timings),
        )
        run.json("manifest.json", manifest)
    show_run(f"{project.name} {flow}", summary.run_dir / "report.html", contents.sections)
    StepStore(job.workspace.steps).prune()
    return summary
