# ruff: noqa: F811
import gzip
from datetime import date

import pytest

from scorewright.core.errors import InputError
from scorewright.intake.span import Span
from support.s3 import bucket  # noqa: F401
from support.sources import rows_of, steps_run_directly  # noqa: F401

pytestmark = [pytest.mark.services, pytest.mark.usefixtures("steps_run_directly")]
JANUARY, FEBRUARY = date(2024, 1, 1), date(2024, 2, 1)


def test_a_key_a_glob_and_a_prefix(bucket, tmp_path):
    objects = {
        "paid/month=2024-01/a b.csv": b"id,x\n007,1\n",
        "paid/month=2024-02/a.csv.gz": gzip.compress(b"X;ID\n0,5;8\n"),
        "paid/_SUCCESS": b"",
        "paid/_temporary/a.csv": b"broken",
        "paid/empty/": b"",
        "paid-old/a.csv": b"broken",
    }
    for key, body in objects.items():
        bucket.put_object(Key=key, Body=body)

    def read(key, span=None):
        roles = {"id": "key", "month": "date"}
        return rows_of(tmp_path, roles, span, path=f"s3://{bucket.name}/{key}")

    both = [("007", 1, JANUARY), ("8", 0.5, FEBRUARY)]
    for key in ("paid", "paid/", "paid/*", "paid/*/*.csv*", "paid/**/a*"):
        assert read(key) == both
    assert read("paid/month=2024-01/a b.csv") == read("paid/*/*.csv") == both[:1]

    bucket.put_object(Key="paid/month=2024-01/a b.csv", Body=b"id,x\n007,2\n")
    bucket.put_object(Key="paid/month=2024-02/a.csv.gz", Body=b"not needed")
    assert read("paid", Span(column="month", last=JANUARY)) == [("007", 2, JANUARY)]


def test_what_is_not_there_is_bad_input(bucket, tmp_path):
    for path in (f"s3://{bucket.name}/a.csv", f"s3://{bucket.name}", "s3://no-such-bucket/a.csv"):
        with pytest.raises(InputError, match=r"No file found|no such bucket"):
            rows_of(tmp_path, path=path)


def test_wrong_credentials_are_bad_input(bucket, tmp_path, monkeypatch):
    bucket.put_object(Key="a.csv", Body=b"id,x\n1,2\n")
    monkeypatch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)
    with pytest.raises(InputError, match="access is denied"):
        rows_of(tmp_path, path=f"s3://{bucket.name}/a.csv")
