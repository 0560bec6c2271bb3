"""The base of every setting and stored result."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Frozen, typed and written as JSON. An unknown key is an error.

    A field's alias is its key in stored files.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )
