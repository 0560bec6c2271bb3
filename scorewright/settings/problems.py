"""Pydantic's and TOML's errors in the words of the project file."""

import re
from tomllib import TOMLDecodeError
from typing import get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from scorewright.core.errors import suggestion
from scorewright.settings.sources import BACKSLASHES

_SLIPS = {
    "[\u2018\u2019\u201c\u201d\u201e\xab\xbb]": 'It has curly quotes. Type straight ones: ".',
    "[\xa0\u200b\u202f\u3000\ufeff]": "It has an unusual or invisible space. Type it again.",
    r'"[^"]*\\': BACKSLASHES,
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=\s*-?\d+,\d+\s*(#|$)": "Write numbers with a decimal point and no commas.",
    r"""=\s*(?!true|false)([^\W\d]|\d{4}-\d\d\s*(#|$))""": "Put text between quotes.",
}


def explain_syntax(error: TOMLDecodeError, text: str) -> str:
    """The parser's message and the likely slip. The line is not quoted: it may hold a password."""
    found = re.search(r"line (\d+), column", str(error))
    line = text.split("\n")[int(found[1]) - 1 if found else -1]
    slip = next((advice for slip, advice in _SLIPS.items() if re.search(slip, line)), "")
    return f"{error}. {slip}".strip()


def explain(error: ValidationError, root: type[BaseModel]) -> str:
    causes: dict[str, list[str]] = {}
    for details in error.errors():
        path, model = _locate(details["loc"], root)
        cause = _cause(details, model, root)
        if cause not in causes.setdefault(_spell(path), []):
            causes[_spell(path)].append(cause)
    lines = [
        f"{where}{': ' * bool(where)}{_sentence(', or '.join(alternatives))}"
        for where, alternatives in causes.items()
    ]
    return lines[0] if len(lines) == 1 else "\n  ".join([f"{len(lines)} problems.", *lines])


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def _cause(details: ErrorDetails, model: type[BaseModel], root: type[BaseModel]) -> str:
    if details["type"] == "extra_forbidden":
        key = str(details["loc"][-1])
        tables = {name: _model_in(field.annotation) for name, field in root.model_fields.items()}
        homes = [name for name, table in tables.items() if table and key in table.model_fields]
        elsewhere = f" It belongs under [{homes[0]}]." if homes else ""
        if key in root.model_fields:
            elsewhere = " It belongs at the top of the file, before any [table]."
        return f"unknown setting.{elsewhere or suggestion(key, model.model_fields)}"
    if details["type"] == "missing":
        return "this setting is required"
    if details["type"] == "tuple_type":
        table = isinstance(details["input"], dict)
        return "write it as [[...]], in double brackets" if table else "should be a list, [...]"
    return details["msg"].removeprefix("Value error, ").replace("Input should", "should")


def _locate(
    location: tuple[int | str, ...], root: type[BaseModel]
) -> tuple[list[int | str], type[BaseModel]]:
    """The location without pydantic's names for a union's members, and the table that holds it."""
    path: list[int | str] = []
    holder = root
    annotation: object = root
    for part in location:
        if isinstance(part, int):
            path.append(part)
        elif get_origin(annotation) is dict:
            path.append(part)
            annotation = get_args(annotation)[1]
        elif model := _model_in(annotation):
            path.append(part)
            holder, field = model, model.model_fields.get(part)
            annotation = field and field.annotation
    return path, holder


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _spell(path: list[int | str]) -> str:
    """`[card.binning] max_bins`, or `[history] windows (entry 2)`."""
    names = [part for part in path if isinstance(part, str)]
    entry = next((f" (entry {part + 1})" for part in path if isinstance(part, int)), "")
    if len(names) < 2:
        return "".join(names) + entry
    return f"[{'.'.join(names[:-1])}] {names[-1]}{entry}"
