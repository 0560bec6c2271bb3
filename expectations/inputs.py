"""One suite for each of the lender's tables, with the user's own expectations added."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from scorewright.core.checks import Checks
from scorewright.core.errors import InputError, suggestion
from scorewright.expectations.applications import application_rules
from scorewright.expectations.rules import ContractRule, Suite
from scorewright.expectations.runner import enforce
from scorewright.expectations.series import event_rules, history_rules, performance_rules
from scorewright.expectations.sources import SourceView
from scorewright.expectations.user_defined import user_rule
from scorewright.settings.contracts import Expectation
from scorewright.settings.features import History
from scorewright.settings.label import Label
from scorewright.settings.tables import Applications, Events, Performance, RoleSource
from scorewright.sql.database import Database


@dataclass(frozen=True)
class InputContracts:
    applications: SourceView[Applications]
    performance: SourceView[Performance] | None
    events: SourceView[Events] | None
    history: Sequence[SourceView[History]]
    label: Label
    as_of: date | None
    applied: bool

    def enforce(self, expectations: Sequence[Expectation], breaches: Path) -> Checks:
        own = self._user_rules(expectations)
        with Database(**{source.view: source.table for source in self._sources}) as db:
            # The other rules cannot even be written for a column that is absent or mistyped.
            shapes = enforce(db, [self._shape(source) for source in self._sources], breaches)
            suites = [source.suite(rules + own[source.view]) for source, rules in self._rules(db)]
            return _by_table(shapes, enforce(db, suites, breaches))

    @property
    def _sources(self) -> list[SourceView[RoleSource]]:
        given = (self.applications, self.performance, self.events, *self.history)
        return [source for source in given if source]

    def _shape(self, source: SourceView[RoleSource]) -> Suite:
        outcome = self.label.column_types() if source is self.applications else {}
        column_types = outcome | source.roles.column_types()
        return source.suite([source.shape_rule(*role) for role in column_types.items()])

    def _rules(self, db: Database) -> list[tuple[SourceView[RoleSource], list[ContractRule]]]:
        main, label, as_of, applied = self.applications, self.label, self.as_of, self.applied
        rules = [application_rules(db, main, label, as_of, applied)]
        if self.performance:
            rules.append(performance_rules(db, self.performance, main, as_of, applied))
        if self.events:
            rules.append(event_rules(db, self.events, main, label, as_of))
        rules += [history_rules(db, source, main, as_of) for source in self.history]
        return list(zip(self._sources, rules, strict=True))

    def _user_rules(self, expectations: Sequence[Expectation]) -> dict[str, list[ContractRule]]:
        by_name = {source.name: source for source in reversed(self._sources)}
        rules: dict[str, list[ContractRule]] = {source.view: [] for source in self._sources}
        for expectation in expectations:
            source = by_name.get(expectation.table)
            if source is None:
                raise InputError(
                    f"[[expectations]] names the table '{expectation.table}', but the project has "
                    f"only {', '.join(sorted(by_name))}.{suggestion(expectation.table, by_name)}"
                )
            rules[source.view].append(user_rule(expectation, source.view, source.dtypes))
        return rules


def _by_table(shapes: Checks, values: Checks) -> Checks:
    """Each table's rules together, counting only the rows that the run can see."""
    rows = {check.table: check.rows for check in values.passed}
    checks = sorted((shapes + values).passed, key=lambda check: list(rows).index(check.table))
    return Checks(passed=tuple(c.model_copy(update={"rows": rows[c.table]}) for c in checks))
