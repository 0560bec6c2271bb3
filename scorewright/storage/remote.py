"""The one way to S3 and its look-alikes: boto3, set up by the standard AWS settings."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from scorewright.core.errors import SourceUnavailableError

S3 = "s3://"
_REFUSALS = {
    "NoSuchBucket": "there is no such bucket",
    **dict.fromkeys(
        ("PermanentRedirect", "301"), "the bucket is in another region. Set AWS_REGION"
    ),
    **dict.fromkeys(
        ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "403"),
        "access is denied. Check the AWS credentials and what they may do",
    ),
}


@contextmanager
def calling(address: str) -> Iterator[tuple[Any, str, str]]:
    """The client, bucket and key.

    What no retry can mend becomes a `SourceUnavailableError`, and the rest a `ConnectionError`.
    """
    try:
        from boto3.exceptions import Boto3Error
        from botocore import exceptions as aws
    except ModuleNotFoundError:
        advice = f"{address} needs a library: pip install 'scorewright[s3]'"
        raise SourceUnavailableError(advice) from None
    bucket, _, key = address.removeprefix(S3).partition("/")
    variables = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    try:
        yield _client(variables), bucket, key
    except aws.NoCredentialsError:
        raise SourceUnavailableError(f"{address}: no AWS credentials were found.") from None
    except (aws.ProfileNotFound, aws.ParamValidationError) as error:
        raise SourceUnavailableError(f"{address}: {error}") from None
    except (Boto3Error, aws.BotoCoreError, aws.ClientError) as error:
        # A failed upload keeps the server's code only in its text.
        code = re.search(r"An error occurred \((\w+)\)", str(error))
        if code and code[1] in _REFUSALS:
            raise SourceUnavailableError(f"{address}: {_REFUSALS[code[1]]}.") from None
        raise ConnectionError(f"{address}: {error}") from None


def objects_under(address: str) -> dict[str, dict[str, Any]]:
    """The listing's entry for each object whose address starts so, by the rest of its address."""
    with calling(address) as (s3, bucket, key):
        pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=key)
        return {e["Key"][len(key) :]: e for page in pages for e in page.get("Contents", ())}


@cache
def _client(variables: frozenset[tuple[str, str]]) -> Any:
    import boto3

    return boto3.Session().client("s3", region_name=dict(variables).get("AWS_REGION"))
