import pickle

import pytest

from scorewright.core.errors import InputError, SourceUnavailableError
from scorewright.runtime.redaction import RedactedError
from support.sources import rows_of, steps_run_directly  # noqa: F401

pytestmark = pytest.mark.usefixtures("steps_run_directly")


@pytest.mark.parametrize("name", ["gone.csv", "gone/", "*.parquet", "empty/", "links/"])
def test_files_that_cannot_be_opened_are_unavailable(tmp_path, name):
    for folder in ("empty", "links"):
        (tmp_path / folder).mkdir()
    (tmp_path / "links/a.csv").symlink_to(tmp_path / "unmounted.csv")
    for source in ({"path": name}, {"query": f"from read_csv('{name}')"}):
        with pytest.raises(SourceUnavailableError):
            rows_of(tmp_path, **source)


def test_a_file_that_opens_and_is_bad_is_not_unavailable(tmp_path):
    (tmp_path / "a.parquet").write_text("not Parquet at all")
    for source in ({"path": "a.parquet"}, {"query": "from 'a.parquet'"}):
        with pytest.raises(InputError) as caught:
            rows_of(tmp_path, **source)
        assert not isinstance(caught.value, SourceUnavailableError)


def test_it_is_still_unavailable_when_it_comes_back_from_a_worker():
    sent = pickle.dumps(RedactedError(SourceUnavailableError("away")))
    assert isinstance(pickle.loads(sent).original, SourceUnavailableError)
