"""Arrays and small frames as fields of a `Value`, so that results can be stored as JSON.

They are for totals. Rows of applicants belong in Parquet tables.
"""

import math
from datetime import date
from typing import Annotated, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import AllowInfNan, PlainSerializer, PlainValidator


def _to_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so those are written as text."""
    if isinstance(value, list):
        return [*map(_to_json, value)]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _array(stored: Any) -> NDArray[Any]:
    return stored if isinstance(stored, np.ndarray) else np.array(stored["values"], stored["type"])


def _stored_array(array: NDArray[Any]) -> dict[str, Any]:
    return {"type": array.dtype.name, "values": _to_json(array.tolist())}


def _frame(stored: Any) -> pl.DataFrame:
    if isinstance(stored, pl.DataFrame):
        return stored
    return pl.DataFrame([_column(name, **column) for name, column in stored.items()])


def _column(name: str, type: str | list[str], values: list[Any]) -> pl.Series:
    dtype = getattr(pl, type) if isinstance(type, str) else pl.Enum(type)
    if dtype.is_float():
        values = [value if value is None else float(value) for value in values]
    elif dtype == pl.Date:
        values = [value and date.fromisoformat(value) for value in values]
    return pl.Series(name, values, dtype)


def _stored_frame(frame: pl.DataFrame) -> dict[str, Any]:
    return {
        c.name: {
            "type": c.dtype.categories.to_list() if isinstance(c.dtype, pl.Enum) else str(c.dtype),
            "values": _to_json((c.cast(pl.String) if c.dtype == pl.Date else c).to_list()),
        }
        for c in frame
    }


# A float that may be infinite or NaN, which a `Value` otherwise refuses.
AnyFloat = Annotated[float, AllowInfNan(), PlainSerializer(_to_json)]
Array = Annotated[NDArray[Any], PlainValidator(_array), PlainSerializer(_stored_array)]
Frame = Annotated[pl.DataFrame, PlainValidator(_frame), PlainSerializer(_stored_frame)]
