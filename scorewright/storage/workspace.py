"""Where a project keeps what it makes."""

from pathlib import Path

from scorewright.core.value import Value


class Workspace(Value):
    root: Path

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def steps(self) -> Path:
        return self.root / "steps"

    @property
    def spill(self) -> Path:
        """Holds what a query cannot keep in memory, while it runs."""
        return self.root / "spill"

    @property
    def breaches(self) -> Path:
        """Holds the rows that broke a contract."""
        return self.root / "breaches"

    @property
    def promotions(self) -> Path:
        return self.root / "promotions"

    @property
    def monitoring(self) -> Path:
        return self.root / "monitoring"

    @property
    def scores(self) -> Path:
        return self.root / "scores"
