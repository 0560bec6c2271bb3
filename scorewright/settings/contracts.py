"""The user's own additions to the contracts."""

from typing import Any, Self

from pydantic import model_validator

from scorewright.core.value import Value


class Expectation(Value):
    """A Great Expectations `type` with its `arguments`, or a SQL `condition` on every row.

    `table` is applications, performance, events or a history's name. The type and its arguments
    are checked with the contracts, so that reading a project file never imports the library.
    """

    table: str = "applications"
    name: str | None = None
    type: str | None = None
    arguments: dict[str, Any] = {}
    condition: str | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.type is None) == (self.condition is None):
            raise ValueError("give either type, with its arguments, or condition")
        if self.arguments and self.type is None:
            raise ValueError("arguments belong to a type, not to a condition")
        return self
