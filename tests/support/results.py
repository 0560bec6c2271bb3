"""A stage's results as a later reader of the run gets them."""


def stored_again(results):
    """Written as JSON and read back, which must lose nothing and name no file."""
    text = results.model_dump_json()
    read = type(results).model_validate_json(text)
    assert read.model_dump_json() == text
    assert ".parquet" not in text
    return read
