# ruff: noqa: F811
import gzip
import socket
from datetime import date
from threading import Thread

import pytest

from scorewright.core.errors import InputError, SourceUnavailableError
from scorewright.intake.date_range import DateRange
from scorewright.intake.s3 import find_objects
from scorewright.storage.remote import calling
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
        "paid_$folder$": b"",
        "paid/month=2024-01_$folder$": b"",
        "paid-old/a.csv": b"broken",
    }
    for key, body in objects.items():
        bucket.put_object(Key=key, Body=body)

    def read(key, date_range=None):
        roles = {"id": "key", "month": "date"}
        return rows_of(tmp_path, roles, date_range, path=f"s3://{bucket.name}/{key}")

    both = [("007", 1, JANUARY), ("8", 0.5, FEBRUARY)]
    for key in ("paid", "paid/", "paid/*", "paid/*/*.csv*", "paid/**/a*"):
        assert read(key) == both
    assert read("paid/month=2024-01/a b.csv") == read("paid/*/*.csv") == both[:1]

    bucket.put_object(Key="paid/month=2024-01/a b.csv", Body=b"id,x\n007,2\n")
    bucket.put_object(Key="paid/month=2024-02/a.csv.gz", Body=b"not needed")
    assert read("paid", DateRange(column="month", last=JANUARY)) == [("007", 2, JANUARY)]


def test_a_delta_table_is_refused_and_so_is_a_part_of_it(bucket):
    for key in ("t/_delta_log/0.json", "t/month=2024-01/a.parquet", "t-export/a.parquet"):
        bucket.put_object(Key=f"lake/{key}", Body=b"x")
    for path in ("", "t", "t/*/*.parquet", "t/month=2024-01"):
        with pytest.raises(InputError, match="is in a Delta Lake table"):
            find_objects(f"s3://{bucket.name}/lake/{path}")
    assert len(find_objects(f"s3://{bucket.name}/lake/t-export")) == 1


def test_what_is_not_there_is_bad_input(bucket, tmp_path):
    for path in (f"s3://{bucket.name}/a.csv", f"s3://{bucket.name}", "s3://no-such-bucket/a.csv"):
        with pytest.raises(SourceUnavailableError, match=r"No file found|no such bucket"):
            rows_of(tmp_path, path=path)


def test_wrong_credentials_are_bad_input(bucket, tmp_path, monkeypatch):
    bucket.put_object(Key="a.csv", Body=b"id,x\n1,2\n")
    monkeypatch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)
    with pytest.raises(SourceUnavailableError, match="access is denied"):
        rows_of(tmp_path, path=f"s3://{bucket.name}/a.csv")


def test_a_server_that_is_away_may_come_back(bucket, tmp_path, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # It never listens, so each connection is refused.
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        with pytest.raises(SourceUnavailableError, match="Could not connect") as caught:
            rows_of(tmp_path, path=f"s3://{bucket.name}/a.csv")
    assert caught.value.may_pass


def test_sources_use_the_profiles_endpoint_and_the_ca_bundle(bucket, tmp_path, monkeypatch):
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server, make_ssl_devcert

    bucket.put_object(Key="a.csv", Body=b"id,x\n1,2\n")
    certificate, key = make_ssl_devcert(str(tmp_path / "own"), host="localhost")
    app = DomainDispatcherApplication(create_backend_app)
    server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=(certificate, key))
    Thread(target=server.serve_forever, daemon=True).start()
    profile = tmp_path / "config"
    profile.write_text(f"[profile lake]\nendpoint_url = https://localhost:{server.port}\n")
    settings = {"AWS_CONFIG_FILE": profile, "AWS_PROFILE": "lake", "AWS_MAX_ATTEMPTS": 1}
    for name, value in (settings | dict.fromkeys(("NO_PROXY", "no_proxy"), "localhost")).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    url = f"s3://{bucket.name}/a.csv"
    try:
        # Before any request, so that a client that ignored the profile would reach no other host.
        with calling(url) as (s3, *_):
            assert s3.meta.endpoint_url == f"https://localhost:{server.port}"
        with pytest.raises(SourceUnavailableError, match="CERTIFICATE_VERIFY_FAILED"):
            rows_of(tmp_path, path=url)
        monkeypatch.setenv("AWS_CA_BUNDLE", certificate)
        assert len(rows_of(tmp_path, path=url)) == 1
    finally:
        server.shutdown()
