"""`scorewright evaluate`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from scorewright.cli.reading import add_reading_options, file_format
from scorewright.cli.result import Result

if TYPE_CHECKING:
    from scorewright.core.evaluation.verdict import Verdict


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="rows, a band table or a factor table")
    add("--bad", required=True, metavar="COL", help="the outcome; with --total, the count of bads")
    add("--score", metavar="COL", help="a score on which low is risky")
    add("--high-is-risky", action="store_true", help="the --score runs the other way")
    add("--pd", metavar="COL", help="a bad probability, whose calibration is tested too")
    add("--later", type=Path, metavar="FILE", help="a later period of FILE, to compare with it")
    add("--report", type=Path, metavar="FILE", help="write an HTML report")

    add = parser.add_argument_group("rows", "All but --weight may be repeated.").add_argument
    add("--weight", metavar="COL", help="a sampling weight")
    for option, name, value, purpose in (
        ("--bad-value", "bad_values", "VALUE", "an outcome that is bad, if not 1"),
        ("--good-value", "good_values", "VALUE", "an outcome that is good, if not 0"),
        ("--characteristic", "characteristics", "COL", "a column to give IV and CSI for"),
    ):
        add(option, dest=name, action="append", default=[], metavar=value, help=purpose)

    add = parser.add_argument_group("band and factor tables").add_argument
    add("--total", metavar="COL", help="the count of accounts")
    add("--band", metavar="COL", help="the band's name; rows run from the riskiest")
    add("--factor", metavar="COL", help="the factor's name")
    add("--bin", metavar="COL", help="the name of the factor's bin")
    add("--factors", type=Path, metavar="FILE", help="a factor table to go with a band table")
    add("--later-factors", type=Path, metavar="FILE", help="a later period of --factors")
    add_reading_options(parser)


def run(args: Namespace) -> Result:
    from scorewright.evaluation import evaluate
    from scorewright.settings.evaluation import Columns

    names = [*Columns.model_fields, "later", "factors", "later_factors", "report"]
    options = {name: getattr(args, name) for name in names}
    found = evaluate(args.file, reading=file_format(args), **options)
    lines = [*_score_lines(found), *_factor_lines(found)]
    lines += [f"Warning: {warning}" for warning in found.warnings]
    lines += [f"Report: {args.report}"] if args.report else []
    return Result(found.model_dump(mode="json"), "\n".join(lines))


def _score_lines(found: "Verdict") -> Iterator[str]:
    from scorewright.report.blocks import show
    from scorewright.report.comparison import interval

    if not (found.rows or found.left_out):
        return
    yield f"{'':<9}{'Rows':>12}{'Bads':>10}{'AUC':>8}{'KS':>8}{'Gini':>8}  95% interval"
    for name, each in {"Baseline" if found.later else "": found, "Later": found.later}.items():
        if each:
            yield (
                f"{name:<9}{each.rows:>12,}{each.bads:>10,}{show(each.auc, '.4f'):>8}"
                f"{show(each.ks, '.1%'):>8}{show(each.gini, '.1%'):>8}  "
                f"{interval(each.gini_interval)}"
            )
    if found.psi is not None:
        yield f"PSI {found.psi:.4f}: {found.psi_reading}"


def _factor_lines(found: "Verdict") -> Iterator[str]:
    from scorewright.report.blocks import show

    width = max(map(len, ["Factor", *found.factors]))
    compared = any(factor.later_woe is not None for factor in found.factors.values())
    rows = {
        name: [
            show(f.iv, ".4f"),
            show(f.later_iv, ".4f"),
            show(f.iv_change, "+.1%"),
            show(f.csi, ".4f"),
        ]
        for name, f in found.factors.items()
    }
    header = [("\nFactor".ljust(width + 1), ["IV", "Later IV", "Change", "CSI"])] if rows else []
    for name, cells in [*header, *rows.items()]:
        yield name.ljust(width) + "".join(cell.rjust(10) for cell in cells[: 4 if compared else 1])
