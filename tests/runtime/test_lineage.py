from pathlib import Path

import polars as pl

from scorewright import flows
from scorewright.core.value import Value
from scorewright.runtime.mapping import mapped
from scorewright.runtime.step import job, step, uncached_step
from scorewright.storage.table import Table
from scorewright.storage.workspace import Workspace
from support.projects import labelled_project, loans
from support.task_graph import TaskGraph


class Options(Value):
    name: str = "applicant-" + str(6 * 7)


class Card(Value):
    options: Options
    note: str = ""


class Fit(Value):
    card: Card


@step("Read")
def read(out: Path) -> Table:
    return Table.write(pl.DataFrame({"x": [1]}), out / "table.parquet")


@step("Pass on")
def pass_on(out: Path, table: Table) -> Table:
    return table


@step("Fit")
def fit(out: Path, tables: dict[str, list[Table]], options: Options) -> Fit:
    return Fit(card=Card(options=options))


@step("Count")
def count(out: Path, table: Table, options: Options) -> int:
    return table.rows


@step("Score")
def score(out: Path, card: Card, part: int) -> Card:
    return card


@uncached_step("Publish")
def publish(cards):
    return [card.note for card in cards]


def test_edges_follow_the_data_whether_steps_are_computed_or_reused(prefect_server, tmp_path):
    from scorewright.runtime.flow import flow

    @flow("lineage")
    def trial():
        with job(Workspace(root=tmp_path)) as shared:
            table, options = read(), Options()
            card = fit({"tables": [pass_on(table)]}, options).card
            count(table, options)  # Both went through later steps, which it does not depend on.
            card = card.model_copy(update={"note": "edited"})
            cards = mapped("Part", lambda part: score(card, part), [1, 2], at_once=2)
            assert publish(cards) == ["edited", "edited"]
            return {timing.reused for timing in shared.timings}

    for reused in (False, True):
        assert trial() == {reused}
        graph = TaskGraph(prefect_server, "lineage", last="Publish")
        assert graph.edges() == {
            ("Read", "Pass on"),
            ("Read", "Count"),
            ("Pass on", "Fit"),
            ("Fit", "Part"),
            ("Fit", "Score"),
            ("Part", "Publish"),
        }
        assert graph.edges("encapsulating") == {("Part", "Score")}
        assert Options().name not in str(graph.task_runs)


def test_prefect_sees_develop_as_one_graph(prefect_server, tmp_path):
    flows.develop(labelled_project(tmp_path, loans()))
    graph = TaskGraph(prefect_server, "develop", last="Publish the run")
    assert graph.edges() >= {
        ("Read applications", "Check the inputs"),
        ("Read applications", "Read the outcomes"),
        ("Read the outcomes", "List the cases"),
        ("List the cases", "Label the cases"),
        ("Define what counts as bad", "Label the cases"),
        ("Label the cases", "Split the sample"),
        ("List the cases", "Build the features"),
        ("Split the sample", "Bin and fit the card"),
        ("Build the features", "Bin and fit the card"),
        ("Bin and fit the card", "Validate the card"),
        ("Validate the card", "Check the scores"),
        ("Withhold unsafe features", "Bin and fit the card"),
        ("Validate the card", "Set the grades and cut-offs"),
        ("Set the grades and cut-offs", "Publish the run"),
        ("Check the scores", "Publish the run"),
    }
    assert ("Split the sample", "Build the features") not in graph.edges()
    assert graph.pieces() == 1
    keys = {run["name"].rpartition("-")[0]: run["task_key"] for run in graph.task_runs}
    assert len(set(keys.values())) == len(keys) > 15
