import os
import shutil

import polars as pl
import pytest
from pydantic import TypeAdapter

from scorewright.runtime import cache
from scorewright.runtime.cache import StepStore, code_fingerprint, key_of
from scorewright.storage.files import whole
from scorewright.storage.table import Table

SHAPE = TypeAdapter(dict[str, Table])


def make(store, key="key"):
    def work(out):
        return {"t": Table.write(pl.DataFrame({"x": [1]}), out / "t.parquet")}

    return store.make("step", key, SHAPE, work)


def test_a_key_follows_a_tables_contents_not_its_place(tmp_path):
    first, same, other = (
        Table.write(pl.DataFrame({"x": [x]}), tmp_path / name)
        for name, x in (("a", 1), ("b", 1), ("c", 2))
    )
    assert key_of([first]) == key_of([same]) != key_of([other])


@pytest.mark.parametrize(
    ("file", "voids_steps"),
    [
        ("report/assets/page.css", False),
        ("report/page.py", False),
        ("cli/main.py", False),
        ("core/limits.py", True),
        ("sql/database.py", True),
        ("tasks/sample/split.py", True),
        ("expectations/inputs.py", True),
    ],
)
def test_only_code_that_computes_is_in_a_steps_key(monkeypatch, file, voids_steps):
    files, key, code = cache._source_fingerprints(), key_of([]), code_fingerprint()
    assert file in files
    monkeypatch.setattr(cache, "_source_fingerprints", lambda: files | {file: "edited"})
    monkeypatch.setattr(cache, "computation_fingerprint", cache.computation_fingerprint.__wrapped__)
    assert (key_of([]) != key) == voids_steps
    assert code_fingerprint() != code


def test_a_finished_step_is_found_until_its_table_changes(tmp_path):
    store = StepStore(tmp_path)
    made = make(store)
    assert store.find("step", "key", SHAPE) == made
    assert store.find("step", "other", SHAPE) is None
    pl.DataFrame({"x": [2]}).write_parquet(made["t"].path)
    assert store.find("step", "key", SHAPE) is None


@pytest.mark.parametrize("name", ["*/t.parquet", "*/doubts.json", "*.json"])
@pytest.mark.parametrize("damage", ["gone", "cut short", "edited"])
def test_a_step_with_any_damaged_file_is_not_found(tmp_path, name, damage):
    def work(out):
        (out / "doubts.json").write_text('{"rows": 1}')
        return {"t": Table.write(pl.DataFrame({"rows": [1]}), out / "t.parquet")}

    store = StepStore(tmp_path)
    assert store.make("step", "key", SHAPE, work) == store.find("step", "key", SHAPE)
    (file,) = tmp_path.glob(name)
    held = file.read_bytes()
    file.write_bytes(held[:5] if damage == "cut short" else held.replace(b"1", b"2", 1))
    if damage == "gone":
        file.unlink()
    assert store.find("step", "key", SHAPE) is None


def test_a_copied_workspace_does_not_lean_on_the_original(tmp_path):
    make(StepStore(tmp_path / "original"))
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    assert StepStore(tmp_path / "copy").find("step", "key", SHAPE) is None


def test_a_failed_step_leaves_nothing(tmp_path):
    def work(out):
        (out / "half").touch()
        raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        StepStore(tmp_path).make("step", "key", SHAPE, work)
    assert list(tmp_path.iterdir()) == []


def test_pruning_keeps_what_was_used_lately(tmp_path):
    store = StepStore(tmp_path)
    make(store, "used"), make(store, "idle")
    for entry in tmp_path.iterdir():
        os.utime(entry, (0, 0))
    store.find("step", "used", SHAPE)
    store.prune()
    assert store.find("step", "used", SHAPE) is not None
    assert len(list(tmp_path.iterdir())) == 2


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def write_half():
        with whole(tmp_path / "card.json") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "card.json").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
