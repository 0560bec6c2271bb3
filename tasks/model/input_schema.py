"""Recording in a card how its inputs were read, so that it reads them alike anywhere."""

from collections.abc import Callable

import polars as pl

from scorewright.core.card.card import Card
from scorewright.core.card.input_column import InputColumn, usual_words
from scorewright.core.features.definitions import FeatureSet
from scorewright.core.values.columns import is_text
from scorewright.core.values.text import matching
from scorewright.settings.sources import FileFormat


def with_input_schema(
    card: Card, values: Callable[[str], pl.LazyFrame], features: FeatureSet, form: FileFormat
) -> Card:
    """`values` gives one input as development held it. `form` is that of the applications.

    What the card has recorded already stays as it is.
    """
    kinds = card.inputs

    def developed(name: str) -> InputColumn:
        own = form if name in features.application_columns else FileFormat()
        column, kind = values(name), kinds[name]
        (dtype,) = column.collect_schema().dtypes()
        words = (*(() if matching(name, own.text) else usual_words(kind, dtype)), *own.missing)
        met = (column.unique() if is_text(dtype) else column.head(0)).collect().to_series()
        return InputColumn.as_developed(kind, met, words, own.percent)

    schema = {name: card.input_schema.get(name) or developed(name) for name in kinds}
    return card.with_input_schema(schema)
