"""When two pieces of text are the same. Each policy gives a key, and equal keys are one thing."""

import unicodedata


def name_key(name: str) -> str:
    """The name of a column or a table, apart from case and surrounding spaces."""
    return unicodedata.normalize("NFC", name).replace("\xa0", " ").strip().casefold()
