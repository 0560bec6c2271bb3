"""`scorewright score`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scorewright.cli.reading import add_reading_options, file_format
from scorewright.cli.result import Result
from scorewright.scorecard import Scorecard
from scorewright.scoring import Scored, check_target, score_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("card", type=Path, metavar="CARD", help="a card.json")
    parser.add_argument("file", type=Path, metavar="FILE", help="a table, glob or folder to score")
    purpose = "where to write: .csv, .tsv, .csv.gz, .parquet or .xlsx"
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help=purpose)
    add_reading_options(parser)


def run(args: Namespace) -> Result:
    card = Scorecard.load(args.card)
    check_target(args.out, [args.card])
    scored = score_file(card, args.file, args.out, file_format(args))
    return Result(scored.model_dump(mode="json"), in_words(scored))


def in_words(scored: Scored) -> str:
    lines = [
        f"Scored {scored.rows:,} row(s) into {scored.out}.",
        *(
            f"'{name}': {rows:,} row(s) took the points of \"otherwise\"."
            for name, rows in scored.otherwise.items()
        ),
        *(f"The input's '{old}' is kept as '{new}'." for old, new in scored.renamed.items()),
        *scored.notes,
    ]
    return "\n".join(lines)
