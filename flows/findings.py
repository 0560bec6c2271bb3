"""What a stage adds to its run."""

from dataclasses import dataclass, field
from typing import Any

from scorewright.report.blocks import Section
from scorewright.storage.table import Table


@dataclass(frozen=True)
class Findings:
    warnings: tuple[str, ...] = ()
    sections: tuple[Section, ...] = ()
    # Files of the run's folder, by name without the extension: Parquet, and JSON.
    tables: dict[str, Table] = field(default_factory=dict)
    documents: dict[str, Any] = field(default_factory=dict)
    # Further keys of summary.json.
    summary: dict[str, Any] = field(default_factory=dict)

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            self.warnings + other.warnings,
            self.sections + other.sections,
            self.tables | other.tables,
            self.documents | other.documents,
            self.summary | other.summary,
        )
