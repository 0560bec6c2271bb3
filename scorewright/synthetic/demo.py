"""Writing a synthetic portfolio as a lender's files, with project files that read them."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from scorewright.core.errors import InputError
from scorewright.core.values.months import format_month
from scorewright.storage.files import whole, write_text
from scorewright.synthetic.plan import PortfolioPlan
from scorewright.synthetic.portfolio import SyntheticPortfolio, pieces

DEMO_APPLICATIONS = 40_000
PROJECTS = Path(__file__).parent / "projects"
# This file marks a folder as the demo's own, whose tables may be replaced.
NOTICE = "SYNTHETIC.txt"
APPLICATIONS, PERFORMANCE = "applications.csv", "performance"
PARQUET_FILES = {name: f"{name}.parquet" for name in ("bureau", "enquiries", "truth")}
TABLE_FILES = (APPLICATIONS, PERFORMANCE, *PARQUET_FILES.values())


def write_demo(
    folder: Path,
    applications: int = DEMO_APPLICATIONS,
    seed: int = 0,
    *,
    months: int = PortfolioPlan.months,
    drift: bool = PortfolioPlan.drift,
    reversal: bool = PortfolioPlan.reversal,
) -> Path:
    """Write the tables of `generate_portfolio`, a piece at a time. Gives `project.toml`'s path.

    In an earlier demo's folder the tables are replaced, and the project files kept as edited.
    """
    plan = PortfolioPlan(applications, seed, months, drift, reversal)
    projects = sorted(PROJECTS.glob("*.toml"))
    _refuse_to_overwrite(folder, [*TABLE_FILES, *(project.name for project in projects)])
    write_text(folder / NOTICE, "Every table here is synthetic. The demo may replace them.\n")
    with ExitStack() as stack:
        drafts = {name: stack.enter_context(whole(folder / name)) for name in TABLE_FILES}
        _write_tables(plan, drafts)
        shutil.rmtree(folder / PERFORMANCE, ignore_errors=True)
    for project in projects:
        if not (folder / project.name).exists():
            write_text(folder / project.name, project.read_text(encoding="utf-8"))
    return folder / "project.toml"


def _refuse_to_overwrite(folder: Path, names: list[str]) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the demo.")
    taken = [name for name in names if (folder / name).exists()]
    if taken and not (folder / NOTICE).exists():
        raise InputError(f"The demo would overwrite {folder / taken[0]}. Name another folder.")


def _write_tables(plan: PortfolioPlan, drafts: dict[str, Path]) -> None:
    from pyarrow.parquet import ParquetWriter

    drafts[PERFORMANCE].mkdir()
    with ExitStack() as stack:
        csv = stack.enter_context(drafts[APPLICATIONS].open("wb"))
        writers: dict[str, ParquetWriter] = {}
        for number, piece in enumerate(pieces(plan)):
            piece.applications.write_csv(csv, include_header=number == 0)
            _write_partitions(piece, drafts[PERFORMANCE], number)
            for name, file in PARQUET_FILES.items():
                rows = getattr(piece, name).to_arrow()
                if name not in writers:
                    writers[name] = stack.enter_context(ParquetWriter(drafts[file], rows.schema))
                writers[name].write_table(rows, row_group_size=250_000)


def _write_partitions(piece: SyntheticPortfolio, folder: Path, number: int) -> None:
    by_month = piece.performance.partition_by("month", as_dict=True, include_key=False)
    for (month,), rows in by_month.items():
        partition = folder / f"month={format_month(month)}"
        partition.mkdir(exist_ok=True)
        rows.write_parquet(partition / f"part-{number:04}.parquet", compression="lz4")
