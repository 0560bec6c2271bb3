"""Where a table comes from, and how its cells are spelled."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from scorewright.core.value import Value


class FileFormat(Value):
    """What a file cannot say for itself. A message names the setting when one is needed."""

    encoding: str = Field("utf-8", description="the text encoding, such as cp1252 or utf-16")
    separator: str | None = Field(
        None, min_length=1, max_length=1, description="the character between fields"
    )
    header_line: PositiveInt | None = Field(
        None, description="the line or sheet row that holds the column names, from 1"
    )
    sheet: str | None = Field(None, description="the name of the Excel sheet")
    decimal: Literal[".", ","] | None = Field(None, description="the decimal mark: . or ,")
    percent: Literal["number", "fraction"] | None = Field(
        None, description="whether 12% is the number 12 or the fraction 0.12"
    )
    date_format: str | None = Field(None, description="how dates are written, such as %d/%m/%Y")
    missing: tuple[str, ...] = Field((), description="a further word that means missing")
    text: tuple[str, ...] = Field((), description="a column to keep as text, NA included")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"'{encoding}' is not an encoding; try cp1252 or utf-16") from None
        return encoding


class Source(FileFormat):
    """A file, glob or partitioned folder, or a DuckDB query. Paths are relative to the project."""

    path: str | None = None
    query: str | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.query is None):
            raise ValueError("give either path or query")
        return self
