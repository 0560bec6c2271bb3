"""One suite for each of the lender's tables, with the user's own expectations added."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from scorewright.core.checks import Checks
from scorewright.core.errors import InputError, suggestion
from scorewright.expectations.applications import application_rules
from scorewright.expectations.rules import ContractRule, Suite
from scorewright.expectations.runner import enforce
from scorewright.expectations.series import event_rules, history_rules, performance_rules
from scorewright.expectations.sources import SourceView
from scorewright.expectations.user_defined import user_rule
from scorewright.settings.contracts import Expectation
from scorewright.settings.label import Label
from scorewright.settings.tables import Applications, Events, Performance
from scorewright.sql.database import Database


def enforce_inputs(
    sources: Sequence[SourceView[Any]],
    label: Label,
    expectations: Sequence[Expectation],
    as_of: date | None,
    applied: bool,
    breaches: Path,
) -> Checks:
    """The applications come first. `applied` says that their date is that of applying."""
    own, applications = _user_rules(sources, expectations), sources[0]
    with Database(**{source.view: source.table for source in sources}) as db:
        # The other rules cannot even be written for a column that is absent or mistyped.
        shapes = enforce(db, [_shape(source, label) for source in sources], breaches)
        suites = []
        for source in sources:
            match source.roles:
                case Applications():
                    rules = application_rules(db, source, label, as_of, applied)
                case Performance():
                    rules = performance_rules(db, source, applications, as_of, applied)
                case Events():
                    rules = event_rules(db, source, applications, label, as_of)
                case _:
                    rules = history_rules(db, source, applications, as_of)
            suites.append(source.suite(rules + own[source.view]))
        return _by_table(shapes, enforce(db, suites, breaches))


def _shape(source: SourceView[Any], label: Label) -> Suite:
    outcome = label.column_types() if isinstance(source.roles, Applications) else {}
    column_types = outcome | source.roles.column_types()
    return source.suite([source.shape_rule(*role) for role in column_types.items()])


def _user_rules(
    sources: Sequence[SourceView[Any]], expectations: Sequence[Expectation]
) -> dict[str, list[ContractRule]]:
    by_name = {source.name: source for source in reversed(sources)}
    rules: dict[str, list[ContractRule]] = {source.view: [] for source in sources}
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
