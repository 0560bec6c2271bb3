"""S3 and its look-alikes, set up by the standard AWS environment variables."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from scorewright.core.errors import InputError

if TYPE_CHECKING:
    from pyarrow.fs import S3FileSystem

S3 = "s3://"
_REFUSALS = {
    "NO_SUCH_BUCKET": "there is no such bucket",
    "PERMANENTREDIRECT": "the bucket is in another region. Set AWS_REGION",
    "HTTP STATUS 301": "the bucket is in another region. Set AWS_REGION",
    **dict.fromkeys(
        ("ACCESS_DENIED", "INVALID_ACCESS_KEY_ID", "SIGNATURE_DOES_NOT_MATCH", "EXPIREDTOKEN"),
        "access is denied. Check the AWS credentials and what they may do",
    ),
}


def s3_filesystem() -> "S3FileSystem":
    """Its paths are `bucket/key`. AWS's own library finds the credentials."""
    from pyarrow.fs import S3FileSystem

    return S3FileSystem(
        region=os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
        endpoint_override=os.environ.get("AWS_ENDPOINT_URL_S3")
        or os.environ.get("AWS_ENDPOINT_URL"),
    )


@contextmanager
def refusals_named(url: str) -> Iterator[None]:
    """Arrow raises OSError for all that goes wrong. What no retry can mend becomes bad input."""
    try:
        yield
    except OSError as error:
        for code, cause in _REFUSALS.items():
            if code in str(error).upper():
                raise InputError(f"{url}: {cause}.") from None
        raise
