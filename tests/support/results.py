"""A stage's results as a later reader of the run gets them."""

from scorewright.core.features.definitions import FeatureSet
from scorewright.report.page import render_page
from scorewright.settings.project import load_project
from scorewright.storage.runs import Run
from scorewright.tasks.publish.report import model_report, whole_report
from scorewright.tasks.publish.results import DecisionResults, ModelResults
from scorewright.tasks.publish.summaries import DevelopmentSummary


def stored_again(results):
    """Written as JSON and read back, which must lose nothing and name no file."""
    text = results.model_dump_json()
    read = type(results).model_validate_json(text)
    assert read.model_dump_json() == text
    assert ".parquet" not in text
    return read


def assert_redrawn(project, run_dir):
    """The run's stored results must be enough to draw its very report again."""
    run, settings = Run(run_dir), load_project(project).settings
    results = stored_again(run.document("results", ModelResults))
    decisions = stored_again(run.document("strategy", DecisionResults))
    report = model_report(results, run.card, run.document("candidates", FeatureSet), settings)
    summary = run.document("summary", DevelopmentSummary)
    sections = whole_report(run.card, summary, report, decisions, settings)
    page = render_page(run.manifest.project, f"Application scorecard · run {run.name}", sections)
    assert page.splitlines() == (run_dir / "report.html").read_text(encoding="utf-8").splitlines()
