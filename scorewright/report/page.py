"""Sections to one HTML page that needs nothing else."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from scorewright.report.blocks import Chart, Section
from scorewright.report.bundle import chart_script
from scorewright.report.theme import CHART_CONFIG, LEGEND_LABEL_WIDTH

TEXT_WIDTH = 900
LONG_TABLE_ROWS = 40


def render_page(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    """The first section is the summary: it stands before the contents and has no number."""
    return _template().render(
        title=title,
        subtitle=subtitle,
        sections=sections,
        charts=_Charts(),
        chart_script=chart_script,
        text_width=TEXT_WIDTH,
        long_table_rows=LONG_TABLE_ROWS,
    )


class _Charts:
    """Gathers the charts as the template places them, keeping each distinct spec once."""

    def __init__(self) -> None:
        self.specs: dict[str, int] = {}
        self.placed: list[dict[str, Any]] = []

    def place(self, chart: Chart, width: float) -> int:
        spec = self.specs.setdefault(json.dumps(chart.spec), len(self.specs))
        placed = {"spec": spec, "rows": chart.rows, "width": int(width)}
        self.placed.append(placed | {"columns": _legend_columns(chart, width)})
        return len(self.placed) - 1

    def payload(self) -> dict[str, Any]:
        specs = [json.loads(spec) for spec in self.specs]
        return {"config": CHART_CONFIG, "specs": specs, "charts": self.placed}


def _legend_columns(chart: Chart, width: float) -> int:
    """As many as fit, since a legend does not wrap by itself; 0 is a single row."""
    labels = {str(row["series"]) for row in chart.rows if "series" in row}
    entries = [min(5.5 * len(label), LEGEND_LABEL_WIDTH) + 24 for label in labels]
    room = width - 50
    return 0 if sum(entries) <= room else max(int(room / max(entries, default=1)), 1)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("scorewright.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html")
