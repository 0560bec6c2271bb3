import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest

from scorewright.core.errors import InputError
from scorewright.intake.destinations import check_destination
from scorewright.intake.output import writer_for
from scorewright.storage.files import whole, write_text

# The installed command, with one that stops half way through a file in place of its own.
WRITER = """
import sys, time
from pathlib import Path
from scorewright.cli import main
from scorewright.storage.files import whole

def write():
    with whole(Path(sys.argv[1])) as draft:
        draft.write_text("applicants")
        print(flush=True)
        time.sleep(60)

main.main = write
main.console()
"""


@contextmanager
def half_written(path):
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        try:
            yield writer
        finally:
            writer.kill()


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_a_terminated_command_leaves_no_draft(tmp_path):
    with half_written(tmp_path / "out.csv") as writer:
        assert names(tmp_path)
        writer.terminate()
        assert writer.wait() == 128 + signal.SIGTERM
    assert not names(tmp_path)


def test_the_next_writer_clears_a_killed_ones_draft_but_not_a_living_ones(tmp_path):
    with half_written(tmp_path / "out.csv"):
        drafts = names(tmp_path)
        write_text(tmp_path / "other.csv", "")
        assert names(tmp_path) == {*drafts, "other.csv"}
    (tmp_path / ".draft-letter.txt").touch()
    (tmp_path / ".draft-0123456789ab.csv").touch()  # As the first release left them.
    write_text(tmp_path / "other.csv", "")
    assert names(tmp_path) == {"other.csv", ".draft-letter.txt"}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o400])
@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, name, mode):
    out = tmp_path / name
    out.touch()
    out.chmod(mode)
    with whole(out) as draft:
        writer_for(out)([pl.DataFrame({"id": [1]})], draft)
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
    assert out.stat().st_size
    assert stat.S_IMODE(out.stat().st_mode) == mode


@pytest.mark.parametrize("address", ["s3://lake/out.csv", "gs://lake/out.csv"])
def test_an_address_never_becomes_a_local_folder(tmp_path, monkeypatch, address):
    monkeypatch.chdir(tmp_path)
    for path in (Path(address), Path(address).resolve()):
        with pytest.raises(InputError, match=f"Cannot write to {address}"):
            write_text(path, "")
        with pytest.raises(InputError, match=f"Cannot write to {address}"):
            check_destination(path)  # Commands ask before they do any work.
    assert not names(tmp_path)
