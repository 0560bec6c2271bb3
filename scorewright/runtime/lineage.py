"""Which task made which value, so that Prefect can draw a run's graph from the data alone."""

from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from dataclasses import fields, is_dataclass
from functools import partial
from inspect import isfunction, ismethod
from types import CellType
from typing import Any
from uuid import UUID

from pydantic import BaseModel

_SCALARS = frozenset({str, int, float, bool, type(None)})


class Lineage:
    """Follows pydantic values, dataclasses and collections by identity, at any depth.

    So a part of a result, such as a fit's card, is traced to its task, and so is a changed copy
    that shares any part with it. Bare numbers and text are not traced.
    """

    def __init__(self) -> None:
        # Holding each value keeps Python from giving its id to another.
        self._makers: dict[int, tuple[UUID, object]] = {}

    def record(self, task_run: UUID, result: Any) -> Any:
        """Credit a copy of `result` to the task run, and give that copy for the flow to use.

        A result may hold settings or tables that the task was given. In the copy they are new
        objects, so a later task that takes the originals does not seem to depend on this one.
        """
        if type(result) in (list, tuple) and result:
            result = type(result)([self.record(task_run, item) for item in result])
        elif type(result) is dict:
            result = {key: self.record(task_run, item) for key, item in result.items()}
        elif type(result) not in _SCALARS and (values := _fields(result)):
            result = copy(result)
            for name, value in values.items():  # It may be frozen.
                object.__setattr__(result, name, self.record(task_run, value))
        else:
            return result
        self._makers[id(result)] = task_run, result
        return result

    def makers_of(self, work: object) -> set[UUID]:
        """The task runs that made the values which `work` holds."""
        makers, waiting, seen = set(), [work], set()
        while waiting:
            value = waiting.pop()
            if id(value) in self._makers:
                makers.add(self._makers[id(value)][0])
            elif type(value) not in _SCALARS and id(value) not in seen:
                seen.add(id(value))
                waiting += _parts(value)
        return makers


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        return {name: getattr(value, name) for name in type(value).model_fields}
    if is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return {}


def _parts(value: object) -> Iterable[object]:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, dict):
        return value.values()
    # Work carries its inputs as a partial's arguments, a method's object or a closure.
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if ismethod(value):
        return [value.__self__]
    if isinstance(value, CellType):
        with suppress(ValueError):  # The variable has no value yet.
            return [value.cell_contents]
    return (value.__closure__ or ()) if isfunction(value) else _fields(value).values()
