import json
from pathlib import Path

import pytest

from scorewright.cli.main import main
from scorewright.core.errors import InputError
from scorewright.intake.destinations import check_destination
from scorewright.storage.files import fingerprint
from support import cards

PROJECT = """
[applications]
path = "applications.csv"
[performance]
path = "performance/"
[[history]]
path = "../shared/bureau/**/b_*.parquet"
[[history]]
query = '''
-- the lender's own
select * from 'q/events.csv' join read_parquet(['q/a.parquet', 'q/b*.parquet']) where kind = 'out'
'''
[monitoring.production]
path = "linked.csv"
[features]
sql_files = ["features.sql"]
"""
RUN = Path("lender/workspace/runs/first")
FILES = """lender/applications.csv lender/performance/a.csv lender/q/events.csv lender/q/a.parquet
lender/features.sql lender/old.csv lender/scores.csv shared/log.csv shared/part.csv
shared/moved.csv lender/workspace/monitoring/live/history.parquet"""


@pytest.fixture(autouse=True)
def lender(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in map(Path, FILES.split()):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"age,home\n30,{file.stem}\n")
    Path("lender/project.toml").write_text(PROJECT)
    Path("lender/linked.csv").symlink_to("../shared/log.csv")
    Path("lender/performance/b.csv").symlink_to("../../shared/part.csv")
    Path("door").symlink_to("lender/performance")
    Path("link.csv").symlink_to("lender/applications.csv")
    cards.plain_card().save(RUN / "card.json")
    manifest = {
        "flow": "develop",
        "project": "loans",
        "settings": {"workspace": "workspace", "applications": {"path": "old.csv"}},
        "inputs": {"events": {"moved.csv": fingerprint(Path("shared/moved.csv"))}},
    }
    (RUN / "manifest.json").write_text(json.dumps(manifest))


NEAR = [
    "lender/applications.csv",
    "lender/q/../applications.csv",
    "link.csv",
    "lender/project.toml",
    "lender/features.sql",
    "lender/performance/new.csv",
    "lender/performance/month=2025-01/new.csv",
    "door/new.csv",
    "lender/q/events.csv",
    "lender/q/a.parquet",
    "lender/q/b2.parquet",
    "lender/workspace/monitoring/live/history.parquet",
    "lender/workspace/scores/new.csv",
    f"{RUN}/new.csv",
]
FAR = [
    "shared/log.csv",
    "shared/part.csv",
    "shared/bureau/b_1.parquet",
    "shared/bureau/2024/06/b_1.parquet",
]


@pytest.mark.parametrize("out", NEAR)
def test_what_lies_by_a_project_is_kept_though_none_is_named(out):
    with pytest.raises(InputError, match="Choose another place"):
        check_destination(Path(out))


@pytest.mark.parametrize("out", FAR)
@pytest.mark.parametrize("read", ["lender/project.toml", RUN / "card.json"])
def test_tables_elsewhere_are_known_from_the_project_or_its_card(out, read):
    with pytest.raises(InputError, match=r"project\.toml"):
        check_destination(Path(out), [Path(read)])


@pytest.mark.parametrize("out", ["lender/old.csv", "shared/moved.csv"])
def test_a_run_knows_its_tables_without_the_project_file(out):
    Path("lender/project.toml").unlink()
    with pytest.raises(InputError, match="is never overwritten"):
        check_destination(Path(out), [RUN / "card.json"])


def test_other_places_are_free():
    for out in ("lender/scores.csv", "lender/out/new.csv", "lender/q/c.parquet", "new.csv"):
        assert check_destination(Path(out), [Path("lender/project.toml")]) is None


@pytest.mark.parametrize(
    "words",
    [
        f"score {RUN}/card.json lender/scores.csv --out lender/applications.csv",
        "score lender/project.toml --month 2024-06 --out lender/applications.csv",
        f"export {RUN}/card.json --out lender/features.sql",
        f"export {RUN}/card.json --out lender/q/b.sql",  # Its probes would match q/b*.parquet.
        "evaluate lender/scores.csv --bad home --score age --report lender/performance/a.html",
        "init lender/scores.csv --out lender/performance/a.toml",
    ],
)
def test_every_command_asks(words, capsys):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    assert main(words.split()) == 2
    assert "Choose another place" in capsys.readouterr().err
    assert files() == before
