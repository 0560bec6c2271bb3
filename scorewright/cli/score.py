"""`scorewright score`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scorewright.cli.reading import add_reading_options, file_format
from scorewright.cli.result import Result
from scorewright.cli.score_remarks import remarks
from scorewright.core.errors import InputError
from scorewright.intake.destinations import check_destination
from scorewright.scoring.files import ScoredFile, score_file
from scorewright.scoring.scorecard import Scorecard
from scorewright.settings.pools import thread_number
from scorewright.settings.sources import FileFormat


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("card", type=Path, metavar="CARD", help="a card.json; with --month, the project file")
    add("file", type=Path, nargs="?", metavar="FILE", help="a table, glob or folder to score")
    purpose = "where to write: .csv, .tsv, .csv.gz, .parquet or .xlsx"
    add("--out", type=Path, metavar="FILE", help=purpose)
    add("--reasons", action="store_true", help="add up to four adverse-action reasons")
    add("--points", action="store_true", help="add each characteristic's points")
    add("--force", action="store_true", help="score even if a feed looks broken")
    add("--threads", type=thread_number, metavar="N", help="default: one for each core")
    for state, purpose in (("down", "score without it"), ("up", "its blanks are no outage")):
        add(f"--{state}", action="append", default=[], metavar="SOURCE", help=purpose)
    add = parser.add_argument_group("a project's month, in place of FILE").add_argument
    add("--month", type=_month, metavar="YYYY-MM", help="build its features and score them")
    purpose = "use this card, not the live one"
    add("--run", dest="run_dir", type=Path, metavar="RUN_DIR", help=purpose)
    add_reading_options(parser)


def run(args: Namespace) -> Result:
    if args.month:
        return _score_month(args)
    if args.file is None or args.out is None or args.run_dir:
        raise InputError("Give either CARD FILE --out FILE, or PROJECT --month YYYY-MM.")
    card = Scorecard.load(args.card).given(args.down, args.up)
    check_destination(args.out, [args.card])
    options = args.reasons, args.points, args.force
    scored = score_file(card, args.file, args.out, file_format(args), *options)
    return Result(scored.model_dump(mode="json"), in_words(scored))


def _month(text: str) -> str:
    from scorewright.cli.session import month

    return month(text)


def _score_month(args: Namespace) -> Result:
    if args.file or args.reasons or args.points or args.up or file_format(args) != FileFormat():
        raise InputError(
            "FILE, --reasons, --points, --up and the reading options do not go with --month."
        )
    if args.threads:
        raise InputError("With --month, set threads in the project file.")
    from scorewright.cli.score_month import score_month

    return score_month(args.card, args.month, args.run_dir, args.out, args.down, args.force)


def in_words(scored: ScoredFile) -> str:
    lines = [
        f"Scored {scored.rows:,} row(s) into {scored.out}.",
        *[f"{scored.without_data:,} row(s) have no value at all."] * bool(scored.without_data),
        *(
            f"'{name}': {rows:,} row(s) took the points of \"otherwise\"."
            for name, rows in scored.otherwise.items()
        ),
        *(
            f"'{name}': {rows:,} row(s) have no value, which no development row lacked."
            for name, rows in scored.new_gaps.items()
        ),
        *(f"{rows:,} row(s) were scored {title}." for title, rows in scored.fallbacks.items()),
        *(f"The input's '{old}' is kept as '{new}'." for old, new in scored.renamed.items()),
        *scored.notes,
        *remarks(scored.guarded_cells, scored.warnings, scored.forced),
    ]
    return "\n".join(lines)
